"""How much each link counts, as an edge for PageRank and as anchor text."""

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

# The pages that link with an anchor. Duplicates and redirects make repeats, so each tally notes the
# latest source that it counted, plus one.
_VOTERS = np.dtype(
    [(name, "i4") for name in ("total", "on_site", "latest", "in_content", "latest_in_content")], align=True
)


class _Poll(NamedTuple):
    edges: Buffer
    anchors: Buffer
    voters: Buffer  # of each anchor
    anchor_of: Buffer  # text -> the latest anchor that has it, if any


def count_votes(links: Array, sites: Array, site_sizes: Array) -> tuple[Array, Array]:
    """Edges and anchors, from all the links to some pages, sorted by target and then by source.

    An edge is as heavy as the heaviest link between its two pages. In an anchor, each page that links from
    its content counts once, and all boilerplate links together count once.
    """
    room = (np.zeros(len(links), kind) for kind in (EDGE, ANCHOR, _VOTERS))
    poll = _Poll._make([*room, np.zeros(links["text"].max(initial=0) + 1, "I")])
    edge_count, anchor_count = _count(links, sites, site_sizes, poll)
    anchors, voters = poll.anchors[:anchor_count], poll.voters[:anchor_count]
    anchors["count"] = np.minimum(voters["in_content"] + 1, voters["total"])
    return poll.edges[:edge_count], anchors.compress(anchors["text"] != 0)  # 0 is the empty text


@Kernel
def _count(links: Buffer, sites: Buffer, site_sizes: Buffer, poll: _Poll) -> tuple[int, int]:
    """Takes the links from one site to one page together. Returns how many edges and anchors there are."""
    start = end = edges = anchors = 0
    while end < len(links):
        start, target, site = end, links[end].target, sites[links[end].source]
        while end < len(links) and links[end].target == target and sites[links[end].source] == site:
            anchors = _register(links[end], poll, anchors)
            end += 1
        site_wide = max(SITE_WIDE_PAGES, int(SITE_WIDE_SHARE * site_sizes[site]) + 1)
        weight = 1.0 if site == sites[target] else OTHER_SITE_WEIGHT
        for link in links[start:end]:
            voters = poll.voters[poll.anchor_of[link.text]]
            if link.navigation or voters.on_site >= site_wide:
                edges = _add_edge(link, weight * BOILERPLATE_WEIGHT, poll.edges, edges)
            else:
                edges = _add_edge(link, weight, poll.edges, edges)
                voters.in_content += voters.latest_in_content != link.source + 1
                voters.latest_in_content = link.source + 1
        for link in links[start:end]:
            poll.voters[poll.anchor_of[link.text]].on_site = 0
    return edges, anchors


@routine
def _register(link: Buffer, poll: _Poll, anchors: int) -> int:
    """Count the link's source among the voters for its anchor, which may be new."""
    known = poll.anchors[poll.anchor_of[link.text]]
    if not anchors or known.page != link.target or known.text != link.text:
        poll.anchor_of[link.text] = anchors
        poll.anchors[anchors].page, poll.anchors[anchors].text = link.target, link.text
        anchors += 1
    voters = poll.voters[poll.anchor_of[link.text]]
    if voters.latest != link.source + 1:
        voters.latest = link.source + 1
        voters.total += 1
        voters.on_site += 1
    return anchors


@routine
def _add_edge(link: Buffer, weight: float, edges: Buffer, count: int) -> int:
    if not count or edges[count - 1].source != link.source or edges[count - 1].target != link.target:
        edges[count].source, edges[count].target = link.source, link.target
        count += 1
    edges[count - 1].weight = max(edges[count - 1].weight, weight)
    return count
