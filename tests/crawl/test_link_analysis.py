import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.index.writing.link_table import MAX_ANCHORS
from tse_spider.extract import Link
from tse_spider.indexing.link_analysis import LinkAnalysis, graph
from tse_spider.indexing.link_analysis.pagerank import DAMPING
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse


def analyse(pages, duplicates=(), redirects=()):
    """`pages` maps each URL to its links. Returns each page's signals."""
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder), create=True) as store:
        for url, links in pages.items():
            store.pages.save(
                PageItem(url, links=links, fingerprint=dict(duplicates).get(url, url)), RawResponse(b"")
            )
        for url, target in dict(redirects).items():
            store.urls.set_url_status(store.urls.ids[url], "moved", target=store.urls.ids[target])
        return dict(zip(pages, LinkAnalysis(store).signals_of(list(pages)), strict=True))


def url(name, site="a"):
    return f"http://{site}/{name}"


def test_an_empty_collection_and_one_without_links_are_fine():
    assert analyse({}) == {}
    assert analyse({url(0): []})[url(0)].pagerank == 1


def test_duplicates_and_redirects_pass_on_their_inbound_links():
    pages = {
        url("x"): [Link(url("x-copy"), "myself")],
        url("x-copy"): [],
        url(1): [Link(url("x"), "guide"), Link(url("x-copy"), "guide")],
        url(2): [Link(url("older"), "guide"), Link(url("x-copy"), "manual"), Link(url("circle"), "lost")],
        url(3): [Link(url("x"), "spam", nofollow=True), Link(url("x"), "")],
    }
    redirects = {url("older"): url("old"), url("old"): url("x-copy"), url("circle"): url("circle")}
    assert analyse(pages, {url("x-copy"): url("x")}, redirects)[url("x")].anchors == {"guide": 2, "manual": 1}


def test_menus_and_site_wide_links_count_once_and_weigh_little():
    pages = {url(name): [] for name in ("menu", "footer", "cited")}
    for number in range(12):
        pages[url(number)] = [Link(url("menu"), "Home", navigation=True), Link(url("footer"), "Legal")]
        pages[url(number)] += [Link(url("cited"), "proof")] * (number < 3)
    signals = analyse(pages)
    menu, footer, cited = (signals[url(name)] for name in ("menu", "footer", "cited"))
    assert (menu.anchors, footer.anchors, cited.anchors) == ({"Home": 1}, {"Legal": 1}, {"proof": 3})
    assert cited.pagerank > menu.pagerank == footer.pagerank > signals[url(0)].pagerank


def test_a_link_from_another_host_counts_for_more():
    signals = analyse({url(0): [Link(url(1)), Link(url(1, "b"))], url(1): [], url(1, "b"): []})
    assert signals[url(1, "b")].pagerank > signals[url(1)].pagerank


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.sets(st.integers(0, 6)), min_size=7, max_size=7), st.permutations(range(7)))
def test_pagerank_is_the_textbooks_whatever_the_order_or_the_partition(targets, order):
    pages = {url(page): [Link(url(target), f"t{target}") for target in targets[page]] for page in range(7)}
    signals = analyse(pages)
    steps = np.array([[target in targets[page] - {page} for page in range(7)] for target in range(7)], float)
    steps[:, steps.sum(0) == 0] = 1
    expected = np.linalg.solve(np.eye(7) - DAMPING * steps / steps.sum(0), np.full(7, 1 - DAMPING))
    assert [each.pagerank for each in signals.values()] == pytest.approx(expected, abs=0.005)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(graph, "LINKS_PER_PART", 5)
        assert analyse({url(page): pages[url(page)] for page in order}) == signals


def test_a_link_is_site_wide_or_not_on_each_site_by_itself():
    pages = {url("cited"): []}
    for number in range(30):  # the sites take turns
        pages[url(number, "small")] = [Link(url("cited"), "proof")] * (number < 16)
        pages[url(number, "other")] = [Link(url("cited"), "proof")] * (number < 15)
    assert analyse(pages)[url("cited")].anchors == {"proof": 1 + 15}


def test_the_commonest_texts_are_kept_and_the_alphabet_breaks_ties():
    texts = [f"text {number:03}" for number in range(MAX_ANCHORS + 5)]
    pages = {url(1): [Link(url(0), text) for text in reversed(texts)], url(2): [Link(url(0), texts[-1])]}
    anchors = analyse(pages | {url(0): []})[url(0)].anchors
    assert list(anchors) == [texts[-1], *texts[: MAX_ANCHORS - 1]]
