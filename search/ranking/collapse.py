"""Groups near-duplicates under the best of them."""

from array import array
from typing import Final

from search.executor.lookups import SegmentArrays
from search.executor.top_docs import PAGE_BITS, PAGE_MASK
from search.index.segment import SKETCH_BYTES
from search.jit import Buffer, Kernel, KernelArgs, routine

MIN_SIMILARITY: Final = 0.75  # the estimated share of their word triples that two pages have in common
_REACH: Final = 500  # a page is compared with this many groups above it, so that folding stays linear
_HALF: Final = SKETCH_BYTES // 2
_STEPS_PER_COMPARISON = 8


@Kernel
def copy_sketches(segments: KernelArgs[SegmentArrays], addresses: Buffer, joined: Buffer) -> None:
    for place in range(len(addresses)):
        sketches = segments[addresses[place] >> PAGE_BITS].sketches
        start = (addresses[place] & PAGE_MASK) * SKETCH_BYTES
        for i in range(SKETCH_BYTES):
            joined[place * SKETCH_BYTES + i] = sketches[start + i]


def collapse(sketches: bytes, groups_wanted: int, at_least: int) -> list[list[int]]:
    """Groups of places in `sketches`, which lie end to end, best first.

    It stops founding groups at `groups_wanted`, and stops reading once it has also read `at_least`.
    """
    count = len(sketches) // SKETCH_BYTES
    leaders, group_of = array("q", [0]) * min(count, groups_wanted), array("q", [-1]) * count
    steps = count * min(len(leaders), _REACH) * _STEPS_PER_COMPARISON
    groups: list[list[int]] = [[] for _ in range(_assign.sized(steps)(sketches, at_least, leaders, group_of))]
    for place, group in enumerate(group_of):
        if group >= 0:
            groups[group].append(place)
    return groups


@Kernel
def _assign(sketches: Buffer, at_least: int, leaders: Buffer, group_of: Buffer) -> int:
    """Returns the number of groups."""
    groups = 0
    for place in range(len(group_of)):
        if place >= at_least and groups == len(leaders):
            break
        for group in range(max(groups - _REACH, 0), groups):
            if _are_alike(sketches, leaders[group] * SKETCH_BYTES, place * SKETCH_BYTES):
                group_of[place] = group
                break
        if group_of[place] < 0 and groups < len(leaders):
            leaders[groups], group_of[place] = place, groups
            groups += 1
    return groups


@routine
def _are_alike(sketches: Buffer, one: int, other: int) -> bool:
    """Bins that are empty in both do not count. A short page has only such bins, and is like no other."""
    used = differing = 0
    for half in (0, _HALF):
        for i in range(half, half + _HALF):
            own, others = sketches[max(one, 0) + i], sketches[max(other, 0) + i]
            used, differing = used + (own | others != 0), differing + (own != others)
        if differing > (1 - MIN_SIMILARITY) * SKETCH_BYTES:
            return False
    return used > 0 and differing <= (1 - MIN_SIMILARITY) * used
