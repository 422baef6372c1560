"""Link analysis: computes each page's PageRank and inbound anchor text.

The results do not depend on the order in which pages were found. Links wait in temporary files and are
handled a million at a time, so private memory grows with the pages and not with the links.
"""

from collections.abc import Sequence

import numpy as np

from search.document import LinkSignals
from search.index.arrayfile import Array
from search.index.locations import page_keys
from search.index.stored_fields import ENTRY_END
from search.index.writing.link_table import LinkTable
from search.index.writing.slices import gather_between
from tse_spider.indexing.link_analysis.graph import Graph, InboundGraph
from tse_spider.indexing.link_analysis.pagerank import pagerank_by_partition
from tse_spider.indexing.link_analysis.spool import Spool
from tse_spider.indexing.link_analysis.votes import ANCHOR, EDGE, count_votes
from tse_spider.store import Store
from tse_spider.store.link_graph import read_texts

_RANK_DECIMALS = 4  # hides the order of additions


class LinkAnalysis:
    def __init__(self, store: Store, only: Sequence[str] | None = None) -> None:
        """With `only`, it finds just the anchors of those URLs, much sooner, and all PageRanks are 1."""
        self._store = store
        graph = Graph(store) if only is None else InboundGraph(store, only)
        self._pages_by_key = np.argsort(graph.keys)
        self._sorted_keys = graph.keys[self._pages_by_key]
        # An extra page, with no anchors and the mean rank, stands for any that the graph lacks.
        self._anchor_starts, self._anchor_ends = np.zeros((2, len(graph.keys) + 1), "q")
        site_sizes = np.bincount(graph.sites)
        with Spool(EDGE, store.data) as edges, Spool(ANCHOR, store.data) as anchors:
            for links in graph.parts():
                part_edges, part_anchors = count_votes(links, graph.sites, site_sizes)
                edges.append(part_edges if only is None else part_edges[:0])
                self._record_anchor_ranges(part_anchors["page"], len(anchors))
                anchors.append(part_anchors)
            self._ranks = np.append(
                pagerank_by_partition(edges.mapped(), graph.partitions).round(_RANK_DECIMALS), 1
            )
            self._anchors = anchors.mapped()

    def table_for(self, keys: Array) -> LinkTable:
        pages = self._pages_with(keys)
        starts, ends = self._anchor_starts[pages], self._anchor_ends[pages]
        anchors = gather_between(self._anchors, starts, ends)
        text_ids, wordings = self._link_texts(anchors["text"])
        numbers = np.empty(text_ids.max(initial=0) + 1, "i")  # untouched where no anchor has that id
        numbers[text_ids] = np.arange(len(text_ids))
        return LinkTable(
            pageranks=self._ranks[pages],
            pages=np.arange(len(pages), dtype="i").repeat(ends - starts),
            texts=numbers[anchors["text"]],
            counts=anchors["count"],
            wordings=wordings,
        )

    def signals_of(self, urls: Sequence[str]) -> list[LinkSignals]:
        return self.table_for(page_keys(urls)).signals()

    def _record_anchor_ranges(self, pages: Array, offset: int) -> None:
        """Record each page's range of anchors. `pages` is sorted, and `offset` anchors came before."""
        bounds = np.flatnonzero(np.diff(pages, prepend=-1, append=-1))
        self._anchor_starts[pages[bounds[:-1]]] = offset + bounds[:-1]
        self._anchor_ends[pages[bounds[:-1]]] = offset + bounds[1:]

    def _pages_with(self, keys: Array) -> Array:
        places = np.searchsorted(self._sorted_keys, keys)
        is_found = places < np.searchsorted(self._sorted_keys, keys, "right")
        pages = np.full(len(keys), len(self._sorted_keys))
        pages[is_found] = self._pages_by_key[places[is_found]]
        return pages

    def _link_texts(self, text_ids: Array) -> tuple[Array, bytes]:
        """The distinct ids and their texts, in the same order."""
        rising = np.sort(text_ids)
        found, texts = read_texts(self._store, rising[np.diff(rising, prepend=0) > 0].tolist(), ENTRY_END)
        return np.array(found, "q"), texts
