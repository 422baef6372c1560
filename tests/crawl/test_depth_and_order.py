import random
import tempfile
from collections import deque
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.loopback import hub, page
from tse_spider.extract import Link
from tse_spider.frontier.passes import open_pass
from tse_spider.items import PageItem
from tse_spider.options import CrawlOptions
from tse_spider.store import Store, memo
from tse_spider.store.visit import State

OPTIONS = CrawlOptions(scope="host", delay=0, avoid_traps=False, max_url_length=0, max_redirects=100)
NODES = st.integers(0, 11)


def url(node):
    return f"http://localhost/{node}"


def shortest_paths(graph, limit):
    """A node's value is a list of links, or the node that it redirects to."""
    depths, pending = {0: 0}, deque([0])
    while pending:
        node = pending.popleft()
        leads = graph.get(node, [])
        steps = (
            [(each, depths[node] + 1) for each in leads]
            if isinstance(leads, list)
            else [(leads, depths[node])]
        )
        for target, depth in steps:
            if depth < depths.get(target, limit + 1):
                depths[target] = depth
                pending.append(target)
    return {url(node): depth for node, depth in depths.items()}


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.dictionaries(NODES, st.lists(NODES, max_size=3) | NODES, min_size=8), st.integers(0, 5), st.integers()
)
def test_depth_is_the_shortest_path_whatever_the_order_of_answers(graph, limit, seed):
    chance, fetched = random.Random(seed), []
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(Path(folder), create=True) as store,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(memo, "MAX_ENTRIES", 3)
        frontier = open_pass(store, [url(0)], replace(OPTIONS, depth=limit), "", [])
        queue = frontier.queue
        while queued := [
            queue.visit(each) for each in sorted(queue.accepted()) if queue.state(each) == State.QUEUED
        ]:
            assert frontier.queue.lengths.total() == len(queued)
            visit = chance.choice(queued)
            fetched.append(visit.url)
            leads = graph.get(int(visit.url.rpartition("/")[2]), [])
            if isinstance(leads, list):
                store.links.save_page(PageItem(visit.url, links=[Link(url(each)) for each in leads]))
            else:
                store.urls.set_url_status(visit.id, "moved", target=store.urls.ids[url(leads)])
            frontier.mark_done(visit, State.LINKING if isinstance(leads, list) else State.REDIRECTING)
        assert len(fetched) == len(set(fetched))
        assert {each: store.urls.record(each).depth for each in fetched} == shortest_paths(graph, limit)


CHAIN = {"/": page("front", "/a")} | {f"/{'a' * n}": page("a" * n, f"/{'a' * (n + 1)}") for n in (1, 2, 3)}


def test_depth_zero_is_the_seeds_alone_and_a_cut_is_announced(serve_site, crawl):
    site = serve_site(CHAIN)
    assert "--depth 1 would reach it" in crawl(site.url, "--depth", 0)
    assert site.paths == ["/"]
    crawl(site.url, "-s", "DEPTH_LIMIT=2")
    assert crawl.depths() == {"/": 0, "/a": 1, "/aa": 2}
    crawl(site.url, "-s", "DEPTH_LIMIT=0")
    assert "/aaa" in crawl.paths()


def test_max_pages_is_exact_and_stays_so(serve_site, crawl):
    routes = hub(60)
    routes |= {"/p1": routes["/p0"], "/p2": None}
    site = serve_site(routes)
    assert "Not complete" in crawl(site.url, "--max-pages", 20)
    first = crawl.paths()
    assert len(first) == 20
    crawl(site.url, "--max-pages", 20)
    assert crawl.paths() == first
    site.hits.clear()
    crawl(site.url, "--max-pages", 25)
    assert len(crawl.paths()) == 25
    assert not first & set(site.paths)


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("breadth", "/ /a /b /c /a1"),
        ("depth", "/ /a /a1 /b /c"),
        ("inlinks", "/ /a /c /b /a1"),
        ("mine.Backwards", "/ /c /b /a /a1"),
    ],
)
def test_the_order_decides_what_is_fetched_next(serve_site, crawl, tmp_path, order, expected):
    (tmp_path / "mine.py").write_text(
        "from tse_spider.frontier.order import Order\n"
        "class Backwards(Order):\n"
        "    def priority(self, url, depth, inlinks):\n"
        "        return -ord(url[-1])\n"
    )
    routes = {
        "/": page("front", "/a", "/b", "/c"),
        "/a": page("a", "/a1", "/c"),
        "*": lambda hit: page(hit.path),
    }
    site = serve_site(routes)
    crawl(site.url, "--order", order, "--delay", 0.001)
    assert site.paths == expected.split()
