"""Counts phrases of two words, the most common kind, faster than phrases.py does.

In each page, one word stamps the positions where the other must be, and the other checks for the stamps.
"""

from typing import Final

from search.executor.registers import PAIR_STAMP, Scratch
from search.index.postings import Postings, four_gaps, gaps_of
from search.jit import Buffer, prefetch, routine

_BATCH: Final = 64  # pages whose gaps are prefetched together


@routine
def count_pairs(scratch: Scratch, postings: Postings, pages: int, first: int, distance: int) -> None:
    """As `count_phrases`. The selected word is `distance` after the one whose postings start at `first`."""
    places, marks = scratch.matches, scratch.pair_marks
    for batch in range(0, pages, _BATCH):
        size = min(_BATCH, pages - batch)
        for i in range(size):
            posting = scratch.selected[batch + i] + 0
            _note_gaps(places, 4 * i, postings, first + scratch.partners[postings.pages[posting]])
            _note_gaps(places, 4 * i + 2, postings, posting)
        for i in range(size):
            stamp, at = _next_stamp(scratch), 4 * i
            last = _stamp(marks, stamp, postings, places[at], places[at + 1], distance)
            scratch.counted[batch + i] = _look(marks, stamp, postings, places[at + 2], places[at + 3], last)


@routine
def _note_gaps(places: Buffer, at: int, postings: Postings, posting: int) -> None:
    places[at], places[at + 1] = gaps_of(postings, posting)
    prefetch(postings.gaps, places[at])


@routine
def _next_stamp(scratch: Scratch) -> int:
    if scratch.status[PAIR_STAMP] == 0xFFFF:
        scratch.status[PAIR_STAMP] = 0
        for position in range(len(scratch.pair_marks)):
            scratch.pair_marks[position] = 0
    scratch.status[PAIR_STAMP] += 1
    return int(scratch.status[PAIR_STAMP])


@routine
def _stamp(marks: Buffer, stamp: int, postings: Postings, first: int, end: int, position: int) -> int:
    """Stamp the positions that these gaps lead to, and return the last."""
    for place in range(first, end, 4):
        for gap in four_gaps(postings, place, end):
            position += gap
            marks[position & len(marks) - 1] = stamp
    return position


@routine
def _look(marks: Buffer, stamp: int, postings: Postings, place: int, end: int, last: int) -> int:
    """How many of the distinct positions that these gaps lead to have the stamp."""
    position, previous, count = 0, -1, 0
    while place < end and position <= last:
        for gap in four_gaps(postings, place, end):
            position += gap
            count += (marks[position & len(marks) - 1] == stamp) & (position != previous)
            previous = position
        place += 4
    return count
