"""Crawls a graph through the real frontiers, outboxes and stores, without a network or Ray."""

from contextlib import ExitStack
from functools import partial

from search.common.cluster_layout import ClusterLayout
from search.document import Section
from tse_spider.cluster.crawl.frontier import ShardFrontier
from tse_spider.cluster.crawl.messages import read_forwarded_url
from tse_spider.cluster.crawl.passes import apply_refresh_guard, end_passes
from tse_spider.cluster.discovery import reach_shards
from tse_spider.cluster.merge.global_signals import publish_signals
from tse_spider.cluster.partitioner import ShardId
from tse_spider.crawl.config import read_config
from tse_spider.extract.content import Content, Link
from tse_spider.extract.fingerprint import fingerprint
from tse_spider.frontier.passes import close_pass, open_pass
from tse_spider.indexing.indexer import Indexer
from tse_spider.items import PageItem
from tse_spider.runner import command_settings
from tse_spider.store import Store
from tse_spider.store.garbage import collect_garbage
from tse_spider.store.pages import RawResponse
from tse_spider.store.visit import State


def options(**settings):
    return read_config(command_settings({"TSE_SCOPE": "web", **settings})).options


def fetch(store, frontier, graph, site):
    """`graph` maps a URL to where it redirects, or to its text and its links as (URL, text) pairs."""
    visit = frontier.queue.next(site)
    answer = graph.get(visit.url)
    if answer is None:
        store.urls.set_url_status(visit.id, "not-found")
        frontier.mark_done(visit, State.DEAD_END)
    elif isinstance(answer, str):
        store.urls.set_url_status(visit.id, "moved", target=store.urls.ids[answer])
        frontier.mark_done(visit, State.REDIRECTING)
    else:
        links = [Link(url, text, False, False) for url, text in answer[1] if url != visit.url]
        item = PageItem.of(visit.url, Content(sections=[Section(text=answer[0])], links=links), visit.depth)
        item.fingerprint = fingerprint(item, b"", item.url)
        change = store.pages.save(item, RawResponse(answer[0].encode()))
        frontier.count("reached", *(() if change == "duplicate" else ("stored", change)))
        frontier.mark_done(visit, State.LINKING)


def crawl_alone(data, graph, seeds, terms):
    with Store(data, create=True) as store, Indexer(store) as indexer:
        with store.transaction():
            frontier = open_pass(store, seeds, terms, "", store.history.passes())
            while frontier.queue.lengths:
                fetch(store, frontier, graph, min(frontier.queue.lengths))
            close_pass(store, frontier, is_over=True, is_stranded=False)
        indexer.finish()
        with store.transaction():
            collect_garbage(store)


def crawl_sharded(data, graph, seeds, terms, shards, chance):
    """Forwarded URLs arrive in any order, and some of them twice."""
    data.mkdir(exist_ok=True)
    layout, key = (
        ClusterLayout("test", None, [f"shards/{number}" for number in range(shards)]),
        " ".join(seeds),
    )
    layout.save(data)
    with ExitStack() as resources:
        workers = []
        for number, folder in enumerate(layout.folders):
            store = resources.enter_context(Store(data / folder, create=True))
            resources.enter_context(store.transaction())
            outbox = store.outbox
            make = partial(ShardFrontier, ShardId(number, shards))
            workers.append((store, open_pass(store, seeds, terms, key, store.history.passes(), make), outbox))
        _interleave(workers, graph, chance)
    whole = reach_shards(data)
    statuses = apply_refresh_guard(whole, [key], set(), confirmed=set())
    publish_signals(whole)
    whole.on_stores(end_passes, statuses)


def _interleave(workers, graph, chance):
    in_transit = []
    while in_transit or any(frontier.queue.lengths for _, frontier, _ in workers):
        store, frontier, _ = chance.choice(workers)
        if frontier.queue.lengths:
            fetch(store, frontier, graph, chance.choice(sorted(frontier.queue.lengths)))
        if in_transit and chance.random() < 0.5:
            recipient, message = in_transit.pop(chance.randrange(len(in_transit)))
            workers[recipient][1].receive(read_forwarded_url(message))
        for _, frontier, outbox in workers:
            for number, *message in outbox.messages([frontier.id], 0):
                in_transit += [message] * chance.randint(1, 2)
                outbox.acknowledge([frontier.id], number)
