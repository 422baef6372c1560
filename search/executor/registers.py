"""A register is a set of pages with a score each.

`scores` has a place for every page, and is zero outside the set; `members` lists the set, in a few
ascending runs. So a register costs what its members cost, never what the segment does.
"""

import mmap
import threading
from typing import Final, NamedTuple

from search.index.postings import MAX_PAGES
from search.jit import Buffer, routine
from search.limits import MAX_NESTING, MAX_QUERY_LENGTH

REGISTERS: Final = 2 * MAX_NESTING + 16
SPAN: Final = MAX_PAGES + 16  # of one register; `add` writes one place past the last member
PRESENT: Final = 1e-20  # the score of a match that earns nothing
ANYWHERE: Final = -1  # in place of a register that limits the pages of interest

_MIN_MARKS = 1 << 16


class Scratch(NamedTuple):
    scores: Buffer
    members: Buffer
    sizes: Buffer  # register -> its number of members; the last entry is the latest stamp in `marks`
    cursors: Buffer  # see phrases.py
    marks: Buffer  # one for each position of the longest page, rounded up to a power of two
    flags: Buffer  # as long as `marks`, but a byte each and kept zero
    found: Buffer  # as long as `marks`
    selected: Buffer  # postings; see gathering.py
    matches: Buffer  # see passages.py; closeness.py keeps a field's boundaries here


def _zeros(code: str, count: int) -> memoryview:
    """Takes memory only where it is touched."""
    return memoryview(mmap.mmap(-1, 8 * count, flags=mmap.MAP_PRIVATE)).cast(code)[:count]  # type: ignore[call-overload, no-any-return]


class _PerThread(threading.local):
    scratch: Scratch | None = None


_per_thread = _PerThread()


def scratch_for(longest_page: int) -> Scratch:
    """This thread's scratch space. Every kernel leaves the registers empty."""
    scratch = _per_thread.scratch
    if scratch is None or len(scratch.marks) <= longest_page:
        marks = max(1 << longest_page.bit_length(), _MIN_MARKS)
        scratch = _per_thread.scratch = Scratch(
            _zeros("f", REGISTERS * SPAN),
            _zeros("H", REGISTERS * SPAN),
            _zeros("q", REGISTERS + 1),
            _zeros("q", 2 * (MAX_QUERY_LENGTH + 2)),
            _zeros("q", marks),
            _zeros("B", marks),
            _zeros("i", marks),
            _zeros("i", SPAN),
            _zeros("i", _MIN_MARKS),
        )
    return scratch


@routine
def add(scratch: Scratch, base: int, size: int, page: int, score: float) -> int:
    """Add a positive score in the register that starts at `base`, and return its new size."""
    before = scratch.scores[base + page]
    scratch.scores[base + page] = before + score
    scratch.members[base + size] = page
    return size + (1 if before == 0 else 0)


@routine
def clear(scratch: Scratch, register: int) -> None:
    base = max(register, 0) * SPAN
    for i in range(scratch.sizes[register]):
        scratch.scores[base + scratch.members[base + i]] = 0
    scratch.sizes[register] = 0


@routine
def unite(scratch: Scratch, target: int, source: int) -> None:
    size = scratch.sizes[target]
    for i in range(scratch.sizes[source]):
        page = scratch.members[source * SPAN + i]
        size = add(scratch, target * SPAN, size, page, scratch.scores[source * SPAN + page])
    scratch.sizes[target] = size


@routine
def narrow(scratch: Scratch, target: int, source: int, keep_shared: bool, take_least: bool) -> None:
    """Keep the target's pages that the source has, or those that it lacks."""
    base, other_base = max(target, 0) * SPAN, max(source, 0) * SPAN
    size = 0
    for i in range(scratch.sizes[target]):
        page = scratch.members[base + i]
        own, other = scratch.scores[base + page], scratch.scores[other_base + page]
        kept = (other != 0) == keep_shared
        scratch.scores[base + page] = (min(own, other) if take_least else own + other) * kept
        scratch.members[base + max(size, 0)] = page
        size += kept
    scratch.sizes[target] = size


@routine
def boost(scratch: Scratch, target: int, source: int, weight: float, half: float) -> None:
    """Raise the target's pages by up to `weight`: by half of it where the source's score is `half`."""
    base, other_base = max(target, 0) * SPAN, max(source, 0) * SPAN
    for i in range(scratch.sizes[source]):
        page = scratch.members[other_base + i]
        own, evidence = scratch.scores[base + page], scratch.scores[other_base + page]
        scratch.scores[base + page] = own + (own != 0) * weight * evidence / (half + evidence)
