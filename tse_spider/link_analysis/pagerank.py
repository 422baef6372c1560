"""PageRank by power iteration over weighted edges."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tse_spider.link_analysis.spool import Records

DAMPING = 0.85
MAX_ITERATIONS = 50
TOLERANCE = 1e-4  # mean change for a page, whose mean rank is 1


def pagerank(edges: Iterable[Records], pages: int) -> NDArray[np.float64]:
    """Ranks with a mean of 1. `edges` yields the same batches each time that it is iterated."""
    if not pages:
        return np.ones(0)
    outflow = np.zeros(pages)
    for batch in edges:  # bincount would cost every batch a pass over all the pages
        np.add.at(outflow, batch["source"], batch["weight"].astype(np.float64))
    # A page with nothing but light links passes on little; the rest is spread evenly, as from a dead end.
    share = DAMPING / np.maximum(outflow, 1)
    ranks = np.ones(pages)
    for _ in range(MAX_ITERATIONS):
        offered, inflow = ranks * share, np.zeros(pages)
        for batch in edges:
            np.add.at(inflow, batch["target"], offered[batch["source"]] * batch["weight"])
        earlier, ranks = ranks, inflow + (1 - inflow.mean())
        if np.abs(ranks - earlier).mean() < TOLERANCE:
            break
    return ranks
