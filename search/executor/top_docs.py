"""The best pages so far, as a heap with the worst on top. A page's key breaks ties."""

from array import array
from typing import Final, NamedTuple

from search.jit import Buffer, routine

PAGE_BITS: Final = 16  # an address is a segment's number, then a page's
PAGE_MASK: Final = (1 << PAGE_BITS) - 1


class TopDocs(NamedTuple):
    scores: Buffer
    keys: Buffer
    addresses: Buffer


_NO_SCORE = array("d", [-1])
_ZERO = array("q", [0])


def room_for(count: int) -> tuple[Buffer, Buffer, Buffer]:
    """Allocate the arrays of a TopDocs. Entries that stay empty keep a negative score."""
    return _NO_SCORE * count, _ZERO * count, _ZERO * count


@routine
def _is_worse(best: TopDocs, place: int, score: float, key: int) -> bool:
    return bool((best.scores[place] < score) | (best.scores[place] == score) & (best.keys[place] < key))


@routine
def _replace_worst(best: TopDocs, size: int, score: float, key: int, address: int) -> None:
    place, child = 0, 1
    while child < size:
        sibling = min(child + 1, size - 1)
        child += _is_worse(best, sibling, best.scores[child], best.keys[child])
        if not _is_worse(best, child, score, key):
            break
        best.scores[place], best.keys[place] = best.scores[child], best.keys[child]
        best.addresses[place] = best.addresses[child]
        place, child = child, 2 * child + 1
    best.scores[place], best.keys[place], best.addresses[place] = score, key, address


@routine
def offer(best: TopDocs, score: float, key: int, address: int) -> None:
    if _is_worse(best, 0, score, key):
        _replace_worst(best, len(best.scores), score, key, address)


@routine
def sort_heap(best: TopDocs) -> None:
    """Sort the heap in place, best first."""
    for last in range(len(best.scores) - 1, 0, -1):
        score, key, address = best.scores[last], best.keys[last], best.addresses[last]
        best.scores[last], best.keys[last] = best.scores[0], best.keys[0]
        best.addresses[last] = best.addresses[0]
        _replace_worst(best, last, score, key, address)
