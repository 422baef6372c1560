"""Counts phrases of two words, the most common kind, faster than phrases.py does.

In each page, one word stamps the positions where the other must be, and the other checks for the stamps.
"""

from typing import Final

from search.executor.registers import PAIR_STAMP, Scratch
from search.index.positions import expect_positions, first_position, four_gaps, place_of
from search.index.postings import Postings, count_at
from search.jit import Buffer, routine

_BATCH: Final = 64  # pages whose positions are prefetched together


@routine
def count_pairs(scratch: Scratch, postings: Postings, pages: int, first: int, distance: int) -> None:
    """As `count_phrases`. The selected word is `distance` after the one whose postings start at `first`."""
    noted, marks = scratch.cursors, scratch.pair_marks
    for batch in range(0, pages, _BATCH):
        size = min(_BATCH, pages - batch)
        for i in range(size):
            posting = scratch.selected[batch + i] + 0
            _note_place(noted, 4 * i, postings, first + scratch.partners[postings.pages[posting]])
            _note_place(noted, 4 * i + 2, postings, posting)
        for i in range(size):
            stamp, at = _next_stamp(scratch), 4 * i
            last = _stamp(marks, stamp, postings, noted[at], noted[at + 1], distance)
            scratch.counted[batch + i] = _look(marks, stamp, postings, noted[at + 2], noted[at + 3], last)


@routine
def _note_place(noted: Buffer, at: int, postings: Postings, posting: int) -> None:
    noted[at], noted[at + 1] = place_of(postings, posting), count_at(postings, posting)
    expect_positions(postings, noted[at])


@routine
def _next_stamp(scratch: Scratch) -> int:
    if scratch.status[PAIR_STAMP] == 0xFFFF:
        scratch.status[PAIR_STAMP] = 0
        for position in range(len(scratch.pair_marks)):
            scratch.pair_marks[position] = 0
    scratch.status[PAIR_STAMP] += 1
    return int(scratch.status[PAIR_STAMP])


@routine
def _stamp(marks: Buffer, stamp: int, postings: Postings, place: int, count: int, distance: int) -> int:
    """Stamp a posting's positions plus `distance`, and return the last."""
    position, bit, width = first_position(postings, place)
    position, left = position + distance, count - 1
    marks[position & len(marks) - 1] = stamp
    while True:
        gaps, taken = four_gaps(postings, bit, width, left)
        for gap in gaps:
            position += gap
            marks[position & len(marks) - 1] = stamp
        bit, left = bit + taken * width, left - taken
        if not left:
            return position


@routine
def _look(marks: Buffer, stamp: int, postings: Postings, place: int, count: int, last: int) -> int:
    """How many of a posting's distinct positions have the stamp."""
    position, bit, width = first_position(postings, place)
    found, left = int(marks[position & len(marks) - 1] == stamp), count - 1
    while True:
        gaps, taken = four_gaps(postings, bit, width, left)
        for gap in gaps:
            position += gap
            found += (marks[position & len(marks) - 1] == stamp) & (gap != 0)
        bit, left = bit + taken * width, left - taken
        if not left or position >= last:
            return found
