"""How much each link counts, as an edge for PageRank and as anchor text."""

import numpy as np
from numpy.typing import NDArray

from tse_spider.link_analysis.spool import Records

EDGE = np.dtype([("source", "i4"), ("target", "i4"), ("weight", "f4")])
ANCHOR = np.dtype([("page", "i4"), ("text", "u4"), ("count", "i4")])

OTHER_SITE_WEIGHT = 4
BOILERPLATE_WEIGHT = 1 / 16
# A link is site-wide if over this share of a site's pages, and at least this many, have it with one text.
SITE_WIDE_SHARE = 0.5
SITE_WIDE_PAGES = 8


def count_votes(links: Records, sites: NDArray[np.int32]) -> tuple[Records, Records]:
    """Edges, and anchors sorted by page, from all the links to some pages in the order of their sources."""
    # A stable sort leaves the links with one target and text in the order of sources, and so site by site.
    key = links["target"].astype(np.int64) << 32 | links["text"]
    order = np.argsort(key, kind="stable")
    key, source = key[order], links["source"][order]
    once = np.flatnonzero(_changes(key) | _changes(source))  # duplicates and redirects make repeats
    is_navigation = np.logical_and.reduceat(links["navigation"][order], once)
    key, source = key[once], source[once]
    is_boilerplate = is_navigation | _is_site_wide(key, sites[source], np.bincount(sites))
    target = (key >> 32).astype(np.int32)
    weight = np.where(is_boilerplate, BOILERPLATE_WEIGHT, 1).astype(np.float32)
    weight[sites[source] != sites[target]] *= OTHER_SITE_WEIGHT
    return _edges(source, target, weight), _anchors(key, is_boilerplate)


def _changes(values: Records) -> NDArray[np.bool_]:
    """Where a run of equal values begins."""
    changes = np.ones(len(values), np.bool_)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _is_site_wide(key: Records, site: Records, site_sizes: Records) -> NDArray[np.bool_]:
    starts = np.flatnonzero(_changes(key) | _changes(site))
    pages = np.diff(starts, append=len(key))
    return np.repeat((pages >= SITE_WIDE_PAGES) & (pages > SITE_WIDE_SHARE * site_sizes[site[starts]]), pages)


def _edges(source: Records, target: Records, weight: Records) -> Records:
    """One for each pair of pages, as heavy as the heaviest of its links."""
    pair = target.astype(np.int64) << 32 | source
    order = np.argsort(pair, kind="stable")
    starts = np.flatnonzero(_changes(pair[order]))
    edges = np.empty(len(starts), EDGE)
    edges["source"], edges["target"] = source[order[starts]], target[order[starts]]
    edges["weight"] = np.maximum.reduceat(weight[order], starts)
    return edges


def _anchors(key: Records, is_boilerplate: NDArray[np.bool_]) -> Records:
    """Each page that links from its content counts once, and all boilerplate links together count once."""
    starts = np.flatnonzero(_changes(key))
    anchors = np.empty(len(starts), ANCHOR)
    anchors["page"], anchors["text"] = key[starts] >> 32, key[starts] & 0xFFFFFFFF
    anchors["count"] = np.add.reduceat(~is_boilerplate, starts, dtype=np.int32)
    anchors["count"] += np.logical_or.reduceat(is_boilerplate, starts)
    return anchors.compress(anchors["text"] != 0)  # the empty text
