"""The machine's registers. Each is a set of pages, with scores for some of them.

`scores` has an element for every page and is mostly zero; `members` lists the others. So the cost of scoring
depends on the pages scored, not on the segment's size. The score of a page outside the set is meaningless.
"""

import mmap
import threading
from typing import Final, NamedTuple

from search.executor.bitset import MAX_WORDS, exclude_all, holds
from search.index.postings import MAX_PAGES
from search.jit import Buffer, KernelArgs, routine
from search.query.limits import MAX_NESTING, MAX_QUERY_LENGTH

REGISTERS: Final = 2 * MAX_NESTING + 16  # an `or` and an `and` for each level, and those around and in a leaf
SPAN: Final = MAX_PAGES + 16  # of one register; `add` writes one place past the last member
PRESENT: Final = 2.0**-66  # the score of an unscored match; exact in single precision
ANYWHERE: Final = -1  # instead of a register: all pages are of interest

# The entries of `Scratch.status`.
SET_WORDS: Final = 0  # the length of a set in the current segment
STAMP: Final = 1  # the latest in `marks`
FOCUS: Final = 2  # the register that term_scorer.py last looked within; ANYWHERE if it has changed since
FOCUS_SIZE: Final = 3
FOCUS_LISTED: Final = 4  # whether `listed` has its pages
PAIR_STAMP: Final = 5  # the latest in `pair_marks`
DEFERRED_TERMS: Final = 6

_MIN_MARKS = 1 << 16
_MATCHES = 1 << 16
_LONGEST_PHRASE = MAX_QUERY_LENGTH + 2  # terms: a query of one-character words, between two boundaries


class Scratch(NamedTuple):
    sets: Buffer
    scores: Buffer
    members: Buffer
    sizes: Buffer  # register -> its number of members
    status: Buffer
    listed: Buffer  # pages
    selected: Buffer  # postings; see term_scorer.py
    partners: Buffer  # page -> an offset in a postings range; see term_scorer.py
    counted: Buffer  # see phrases.py
    deferred: Buffer  # see maxscore.py
    cursors: Buffer  # see phrases.py, pairs.py and maxscore.py
    marks: Buffer  # a power of two past the longest page's words; see phrases.py and passages.py
    pair_marks: Buffer  # as long as `marks`; see pairs.py
    found: Buffer  # as long as `marks`
    matches: Buffer  # see passages.py; proximity.py borrows it


def _zeros(code: str, count: int) -> memoryview:
    """A zeroed buffer that takes memory only where it is written."""
    return memoryview(mmap.mmap(-1, 8 * count, access=mmap.ACCESS_COPY)).cast(code)[:count]  # type: ignore[call-overload, no-any-return]


class _PerThread(threading.local):
    kernel_args: KernelArgs[Scratch] = KernelArgs()
    longest_page = -1


_per_thread = _PerThread()


def scratch_for(longest_page: int) -> KernelArgs[Scratch]:
    """This thread's scratch space. Every kernel leaves the registers empty."""
    if longest_page > _per_thread.longest_page:
        marks = max(1 << longest_page.bit_length(), _MIN_MARKS)
        scratch = Scratch(
            sets=_zeros("I", REGISTERS * MAX_WORDS),
            scores=_zeros("f", REGISTERS * SPAN),
            members=_zeros("H", REGISTERS * SPAN),
            sizes=_zeros("q", REGISTERS),
            status=_zeros("q", DEFERRED_TERMS + 1),
            listed=_zeros("H", SPAN),
            selected=_zeros("i", SPAN),
            partners=_zeros("H", SPAN),
            counted=_zeros("i", SPAN),
            deferred=_zeros("d", SPAN),
            cursors=_zeros("q", 2 * _LONGEST_PHRASE),
            marks=_zeros("q", marks),
            pair_marks=_zeros("H", marks),
            found=_zeros("i", marks),
            matches=_zeros("i", _MATCHES),
        )
        _per_thread.kernel_args, _per_thread.longest_page = KernelArgs([scratch]), marks - 1
    return _per_thread.kernel_args


def discard_scratch() -> None:
    """Drop the scratch space after an interrupted kernel, which may have left pages in the registers."""
    _per_thread.longest_page = -1


@routine
def pages_in(scratch: Scratch, register: int) -> Buffer:
    return scratch.sets[register * MAX_WORDS : register * MAX_WORDS + scratch.status[SET_WORDS]]


@routine
def add(scratch: Scratch, base: int, size: int, page: int, score: float) -> int:
    """Add a positive score in the register that starts at `base`, and return its new number of members."""
    before = scratch.scores[base + page]
    scratch.scores[base + page] = before + score
    scratch.members[base + size] = page
    return size + (1 if before == 0 else 0)


@routine
def clear_scores(scratch: Scratch, register: int) -> None:
    base = register * SPAN
    for i in range(scratch.sizes[register]):
        scratch.scores[base + scratch.members[base + i]] = 0
    scratch.sizes[register] = 0


@routine
def clear(scratch: Scratch, register: int) -> None:
    clear_scores(scratch, register)
    exclude_all(pages_in(scratch, register))


@routine
def add_scores(scratch: Scratch, target: int, source: int) -> None:
    pages, size = pages_in(scratch, source), scratch.sizes[target]
    for i in range(scratch.sizes[source]):
        page = scratch.members[source * SPAN + i] + 0
        if holds(pages, page):
            size = add(scratch, target * SPAN, size, page, scratch.scores[source * SPAN + page])
    scratch.sizes[target] = size


@routine
def keep_least_scores(scratch: Scratch, target: int, source: int) -> None:
    base, other_base = target * SPAN, source * SPAN
    for i in range(scratch.sizes[target]):
        page = scratch.members[base + i]
        least = min(scratch.scores[base + page], scratch.scores[other_base + page])
        scratch.scores[base + page] = max(least, PRESENT)


@routine
def boost(scratch: Scratch, target: int, source: int, weight: float, half: float) -> None:
    """Add up to `weight` to the target's scores, saturating as BM25 does: half at a source score `half`."""
    base, other_base, size = target * SPAN, source * SPAN, scratch.sizes[target]
    for i in range(scratch.sizes[source]):
        page = scratch.members[other_base + i] + 0
        evidence = scratch.scores[other_base + page]
        size = add(scratch, base, size, page, PRESENT + weight * evidence / (half + evidence))
    scratch.sizes[target] = size
