"""The best pages so far, as a heap with the worst on top. A page's key breaks ties."""

from array import array
from typing import NamedTuple

from search.jit import Buffer, routine

PAGE_BITS = 16  # an address is a segment's number, then a page's


class Best(NamedTuple):
    scores: Buffer
    keys: Buffer
    addresses: Buffer
    totals: Buffer  # matches, by the state of their page


_NO_SCORE = array("d", [-1])
_ZERO = array("q", [0])


def room_for(count: int) -> Best:
    """Places that stay empty keep a negative score."""
    return Best(_NO_SCORE * count, _ZERO * count, _ZERO * count, _ZERO * 3)


@routine
def _is_worse(best: Best, place: int, score: float, key: int) -> bool:
    return bool(best.scores[place] < score or (best.scores[place] == score and best.keys[place] < key))


@routine
def offer(best: Best, score: float, key: int, address: int) -> None:
    if not _is_worse(best, 0, score, key):
        return
    place, child = 0, 1
    while child < len(best.scores):
        if child + 1 < len(best.scores) and _is_worse(best, child + 1, best.scores[child], best.keys[child]):
            child += 1
        if not _is_worse(best, child, score, key):
            break
        best.scores[place], best.keys[place] = best.scores[child], best.keys[child]
        best.addresses[place] = best.addresses[child]
        place, child = child, 2 * child + 1
    best.scores[place], best.keys[place], best.addresses[place] = score, key, address
