"""Finds words that stand together.

For each word of the phrase at hand, `scratch.cursors` holds its current posting and the end of its run.
"""

from typing import Final

from search.executor.lookups import run_of
from search.executor.registers import PAIR_STAMP, STAMP, Scratch
from search.index.fields import FIELD_COUNT
from search.index.postings import Postings, gap_at, gaps_of, seek
from search.jit import Buffer, routine

_STEP: Final = 4


@routine
def rewind(scratch: Scratch, postings: Postings, ranges: Buffer, slot: int, words: int) -> None:
    for word in range(words):
        first, end = run_of(postings, ranges, slot + word * FIELD_COUNT)
        scratch.cursors[2 * word], scratch.cursors[2 * word + 1] = first, end


@routine
def all_hold(scratch: Scratch, postings: Postings, words: int, page: int) -> bool:
    """Move the cursors forward to a page, and tell whether it holds every word."""
    for word in range(words):
        end = scratch.cursors[2 * word + 1]
        posting = scratch.cursors[2 * word] = seek(postings.pages, scratch.cursors[2 * word], end, page)
        if posting == end or postings.pages[posting] != page:
            return False
    return True


@routine
def occurrences(scratch: Scratch, postings: Postings, words: int) -> int:
    """How often the phrase is in the cursors' page. Its starts are left in `scratch.found`.

    Each word stamps the starts that it agrees with, and only those that bear the stamp of the word
    before. That takes no branch that depends on the positions.
    """
    marks, mask = scratch.marks, len(scratch.marks) - 1
    stamp = scratch.status[STAMP]
    scratch.status[STAMP] += words
    agreed = 0
    for word in range(words):
        first, end = gaps_of(postings, scratch.cursors[2 * word])
        start, agreed = -word, 0
        for place in range(first, end):
            start += gap_at(postings, place)
            agrees = (word == 0) | (marks[start & mask] == stamp + word)
            marks[start & mask] = (stamp + word + 1) * agrees
            scratch.found[agreed & mask] = start & mask
            agreed += agrees
        if not agreed:
            break
    return agreed


@routine
def count_pair(scratch: Scratch, postings: Postings, posting: int, other: int, distance: int) -> int:
    """How often one word has another at some distance after it, given their postings for one page.

    Gaps are read _STEP at a time, so that the processor can guess how often the loops turn.
    """
    marks, mask, stamp = scratch.pair_marks, len(scratch.pair_marks) - 1, _next_pair_stamp(scratch)
    first, end = gaps_of(postings, posting)
    last = distance
    for step in range(first, end, _STEP):
        for place in range(step, step + _STEP):
            last += gap_at(postings, min(place, end - 1)) * (place < end)
            marks[last & mask] = stamp
    first, end = gaps_of(postings, other)
    position = count = 0
    while first < end and position <= last:
        for place in range(first, first + _STEP):
            position += gap_at(postings, min(place, end - 1))
            count += (marks[position & mask] == stamp) & (place < end)
        first += _STEP
    return count


@routine
def _next_pair_stamp(scratch: Scratch) -> int:
    if scratch.status[PAIR_STAMP] == 0xFFFF:
        scratch.status[PAIR_STAMP] = 0
        for position in range(len(scratch.pair_marks)):
            scratch.pair_marks[position] = 0
    scratch.status[PAIR_STAMP] += 1
    return int(scratch.status[PAIR_STAMP])
