"""PageRank by power iteration over weighted edges."""

import numpy as np

from search.index.arrayfile import Array
from search.jit import Buffer, Kernel

DAMPING = 0.85
MAX_ITERATIONS = 50
TOLERANCE = 1e-4  # mean change for a page, whose mean rank is 1


def pagerank_by_partition(edges: Array, partitions: Array) -> Array:
    """Ranks with a mean of 1 in each partition. `partitions` has each page's, and is sorted."""
    if not partitions.any():
        return pagerank(edges, len(partitions))
    ranks, partition_of_edge = np.ones(len(partitions)), partitions[edges["source"]]
    for partition, first, pages in zip(*np.unique(partitions, True, return_counts=True), strict=True):
        own = edges[partition_of_edge == partition]
        own["source"] -= int(first)
        own["target"] -= int(first)
        ranks[first : first + pages] = pagerank(own, pages)
    return ranks


def pagerank(edges: Array, pages: int) -> Array:
    """Ranks with a mean of 1."""
    ranks = np.ones(pages)
    if not len(edges):
        return ranks
    sources, targets, weights = edges["source"], edges["target"], edges["weight"]

    def flow(amounts: Array, origins: Array, ends: Array) -> Array:
        arrived = np.zeros(pages)
        _flow(amounts, origins, ends, weights, arrived)
        return arrived

    # A page whose links weigh under 1 in total spreads the rest of its rank evenly, like a dangling node.
    share = DAMPING / np.maximum(flow(ranks, targets, sources), 1)
    for _ in range(MAX_ITERATIONS):
        inflow = flow(ranks * share, sources, targets)
        earlier, ranks = ranks, inflow + (1 - inflow.mean())
        if np.abs(ranks - earlier).mean() < TOLERANCE:
            break
    return ranks


@Kernel
def _flow(amounts: Buffer, origins: Buffer, ends: Buffer, weights: Buffer, arrived: Buffer) -> None:
    for edge in range(len(weights)):
        arrived[ends[edge]] += amounts[origins[edge]] * weights[edge]
