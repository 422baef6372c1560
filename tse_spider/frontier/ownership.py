"""Each URL belongs to one seed. When that seed drops it, it moves to another seed that reaches it."""

from collections.abc import Iterable
from dataclasses import replace

from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.passes import options_of
from tse_spider.frontier.url_filter import UrlFilter
from tse_spider.store import Store
from tse_spider.store.history import Pass
from tse_spider.store.passes import discard_frontier, drop_seeds
from tse_spider.store.visit import Role, State, Visit

_REPLAY = 0  # the id of a pass that fetches nothing


def release_seeds(store: Store, seeds: list[str]) -> tuple[set[int], list[int]]:
    """Delete the seeds. Returns the ids of their URLs that no other seed reaches, and of all their URLs."""
    owned = drop_seeds(store, seeds)
    return _reassign(store, owned, store.history.passes()), owned


def disown(store: Store, urls: Iterable[tuple[int, str]], status: str, others: list[Pass]) -> None:
    """Move URL ids, each with a detail, to the other passes' seeds. Remove the rest, with this status."""
    details = dict(urls)
    for url_id in sorted(_reassign(store, list(details), others)):
        store.pages.remove(url_id)
        store.links.remove(url_id)
        store.urls.set_url_status(url_id, status, details[url_id])


def _reassign(store: Store, url_ids: list[int], others: list[Pass]) -> set[int]:
    """Give each URL to a seed of another pass that reaches it. Returns the rest, without imported pages."""
    store.urls.clear_seeds(url_ids)
    unreached = set(url_ids) - store.pages.imported()
    for other in others if url_ids else ():
        unreached -= _replay(store, other)
    return unreached


def _replay(store: Store, past: Pass) -> set[int]:
    """Follow the stored links as that pass would, claiming URLs without a seed. Returns all it reaches."""
    options = replace(options_of(past), order="breadth", keep_views=True)
    frontier = Frontier(store, _REPLAY, options, UrlFilter(store, past.id, options))
    frontier.add_seeds()
    while frontier.queue.lengths:
        site = next(iter(frontier.queue.lengths))
        while visit := frontier.queue.next(site):
            _retrace(store, frontier, visit)
    reached = frontier.queue.accepted()
    discard_frontier(store, _REPLAY)
    return reached


def _retrace(store: Store, frontier: Frontier, visit: Visit) -> None:
    if visit.role == Role.SEED:
        frontier.add_sitemaps(visit)
    frontier.mark_done(visit, State.REDIRECTING if store.urls.target_of(visit.id) else State.LINKING)
