"""Finds words that stand together.

For each word of the phrase at hand, `scratch.cursors` holds its current posting, and a posting whose
offset in the positions is known, with that offset.
"""

from search.executor.lookups import run_of
from search.executor.registers import REGISTERS, Scratch
from search.index.fields import FIELD_COUNT
from search.index.postings import POSITIONS_PADDING, Postings, count_at, positions_offset, read_gap, seek
from search.jit import Buffer, routine


@routine
def rewind(scratch: Scratch, postings: Postings, ranges: Buffer, slot: int, words: int) -> None:
    for word in range(words):
        scratch.cursors[3 * word] = run_of(postings, ranges, slot + word * FIELD_COUNT)[0]
        scratch.cursors[3 * word + 1] = -1


@routine
def all_hold(scratch: Scratch, postings: Postings, ranges: Buffer, slot: int, words: int, page: int) -> bool:
    """Move the cursors forward to a page, and tell whether it holds every word."""
    for word in range(words):
        end = run_of(postings, ranges, slot + word * FIELD_COUNT)[1]
        posting = scratch.cursors[3 * word] = seek(postings.pages, scratch.cursors[3 * word], end, page)
        if posting == end or postings.pages[posting] != page:
            return False
    return True


@routine
def occurrences(scratch: Scratch, postings: Postings, words: int) -> int:
    """How often the phrase is in the cursors' page. Its starts are left in `scratch.found`.

    Each word stamps the starts that it agrees with, and only those that bear the stamp of the word
    before. That takes no branch that depends on the positions.
    """
    marks, cursors = scratch.marks, scratch.cursors
    mask, end = len(marks) - 1, len(postings.positions) - POSITIONS_PADDING
    stamp = scratch.sizes[REGISTERS]
    scratch.sizes[REGISTERS] += words + 1
    agreed = 0
    for word in range(words):
        posting = cursors[3 * word]
        at = positions_offset(postings, posting, cursors[3 * word + 1], cursors[3 * word + 2])
        last_start = scratch.found[agreed - 1 & mask] if word else mask
        start, agreed, left = -word, 0, count_at(postings, posting)
        while left and at < end and start <= last_start:
            gap, at = read_gap(postings.positions, at)
            start, left = start + gap, left - 1
            agrees = (word == 0) | (marks[start & mask] == stamp + word)
            marks[start & mask] = (stamp + word + 1) * agrees
            scratch.found[agreed & mask] = start & mask
            agreed += agrees
        if not left:
            cursors[3 * word + 1], cursors[3 * word + 2] = posting + 1, at
        if not agreed:
            break
    return agreed
