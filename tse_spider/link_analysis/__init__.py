"""What the links say about each page: PageRank and inbound anchor text.

The results do not depend on the order in which pages were found. Links wait in temporary files and are
handled a few million at a time, so memory grows with the pages and not with the links.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from search.document import LinkSignals
from tse_spider.link_analysis.graph import Graph
from tse_spider.link_analysis.pagerank import pagerank
from tse_spider.link_analysis.spool import Spool
from tse_spider.link_analysis.votes import EDGE, count_votes
from tse_spider.store import Store
from tse_spider.store.memo import MAX_ENTRIES, Memo

MAX_ANCHORS = 200  # distinct texts for one page; the commonest are kept
_RANK_DECIMALS = 4  # hides the order of additions


@dataclass
class _Anchors:
    page: memoryview
    text: memoryview
    count: memoryview


class LinkAnalysis:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._texts = Memo(store.links.text_of)
        self._texts.update(store.db.execute("SELECT id, text FROM texts LIMIT ?", (MAX_ENTRIES // 2,)))
        graph = Graph(store)
        self._page_of = graph.page_of
        self._anchors = []  # for each part of the graph, sorted by page
        with Spool(EDGE, store.data) as edges:
            for links in graph.parts():
                part_edges, anchors = count_votes(links, graph.sites)
                edges.append(part_edges)
                self._anchors.append(
                    _Anchors(*(anchors[name].copy().data for name in ("page", "text", "count")))
                )
            self._ranks = pagerank(edges, len(graph.sites)).round(_RANK_DECIMALS)

    def signals_of(self, url: str) -> LinkSignals:
        page = int(self._page_of[self._store.urls.find(url) or 0])
        if page < 0:
            return LinkSignals()
        anchors = self._anchors[page % len(self._anchors)]
        own = slice(bisect_left(anchors.page, page), bisect_right(anchors.page, page))
        texts = map(self._texts.__getitem__, anchors.text[own])
        counts = sorted(zip(texts, anchors.count[own], strict=True), key=_commonest_first)
        return LinkSignals(float(self._ranks[page]), dict(counts[:MAX_ANCHORS]))


def _commonest_first(anchor: tuple[str, int]) -> tuple[int, str]:
    return -anchor[1], anchor[0]
