"""Weighs each link, as an edge for PageRank and as anchor text."""

from typing import Final, NamedTuple

import numpy as np

from search.index.arrayfile import Array
from search.jit import Buffer, Kernel, routine

EDGE = np.dtype([("source", "u4"), ("target", "u4"), ("weight", "f4")], align=True)
ANCHOR = np.dtype([("page", "i4"), ("text", "u4"), ("count", "i4")], align=True)

OTHER_SITE_WEIGHT: Final = 4
BOILERPLATE_WEIGHT: Final = 1 / 16
# A link is site-wide if over this share of a site's pages, and at least this many, have it with one text.
SITE_WIDE_SHARE: Final = 0.5
SITE_WIDE_PAGES: Final = 8

# The number of pages that link with an anchor. A page can link twice through duplicates and redirects, so
# `latest` holds the last source that was counted, plus one.
_SOURCE_COUNTS = np.dtype(
    [(name, "i4") for name in ("total", "on_site", "latest", "in_content", "latest_in_content")], align=True
)


class _Votes(NamedTuple):
    edges: Buffer
    anchors: Buffer
    counts: Buffer  # of each anchor
    anchor_of: Buffer  # text -> the latest anchor that has it, if any


def count_votes(links: Array, sites: Array, site_sizes: Array) -> tuple[Array, Array]:
    """Edges and anchors, from all the links to some pages, sorted by target and then by source.

    An edge is as heavy as the heaviest link between its two pages. In an anchor, each page that links from
    its content counts once, and all boilerplate links together count once.
    """
    room = (np.zeros(len(links), kind) for kind in (EDGE, ANCHOR, _SOURCE_COUNTS))
    votes = _Votes._make([*room, np.zeros(links["text"].max(initial=0) + 1, "I")])
    edge_count, anchor_count = _count(links, sites, site_sizes, votes)
    anchors, counts = votes.anchors[:anchor_count], votes.counts[:anchor_count]
    anchors["count"] = np.minimum(counts["in_content"] + 1, counts["total"])
    return votes.edges[:edge_count], anchors.compress(anchors["text"] != 0)  # 0 is the empty text


@Kernel
def _count(links: Buffer, sites: Buffer, site_sizes: Buffer, votes: _Votes) -> tuple[int, int]:
    """Takes the links from one site to one page together. Returns how many edges and anchors there are."""
    start = end = edges = anchors = 0
    while end < len(links):
        start, target, site = end, links[end].target, sites[links[end].source]
        while end < len(links) and links[end].target == target and sites[links[end].source] == site:
            anchors = _count_source(links[end], votes, anchors)
            end += 1
        site_wide = max(SITE_WIDE_PAGES, int(SITE_WIDE_SHARE * site_sizes[site]) + 1)
        weight = 1.0 if site == sites[target] else OTHER_SITE_WEIGHT
        for link in links[start:end]:
            counts = votes.counts[votes.anchor_of[link.text]]
            if link.navigation or counts.on_site >= site_wide:
                edges = _add_edge(link, weight * BOILERPLATE_WEIGHT, votes.edges, edges)
            else:
                edges = _add_edge(link, weight, votes.edges, edges)
                counts.in_content += counts.latest_in_content != link.source + 1
                counts.latest_in_content = link.source + 1
        for link in links[start:end]:
            votes.counts[votes.anchor_of[link.text]].on_site = 0
    return edges, anchors


@routine
def _count_source(link: Buffer, votes: _Votes, anchors: int) -> int:
    """Count the link's source for its anchor. Returns the new number of anchors."""
    known = votes.anchors[votes.anchor_of[link.text]]
    if not anchors or known.page != link.target or known.text != link.text:
        votes.anchor_of[link.text] = anchors
        votes.anchors[anchors].page, votes.anchors[anchors].text = link.target, link.text
        anchors += 1
    counts = votes.counts[votes.anchor_of[link.text]]
    if counts.latest != link.source + 1:
        counts.latest = link.source + 1
        counts.total += 1
        counts.on_site += 1
    return anchors


@routine
def _add_edge(link: Buffer, weight: float, edges: Buffer, count: int) -> int:
    if not count or edges[count - 1].source != link.source or edges[count - 1].target != link.target:
        edges[count].source, edges[count].target = link.source, link.target
        count += 1
    edges[count - 1].weight = max(edges[count - 1].weight, weight)
    return count
