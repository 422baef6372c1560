"""Matches phrases by their positions.

For each word of the phrase, `scratch.cursors` holds its current posting and the end of its postings range.
"""

from search.executor.lookups import range_of
from search.executor.registers import STAMP, Scratch
from search.index.fields import FIELD_COUNT
from search.index.positions import first_position, gap_at, place_of
from search.index.postings import Postings, count_at, seek_page
from search.jit import Buffer, routine


@routine
def rewind(scratch: Scratch, postings: Postings, ranges: Buffer, slot: int, words: int) -> None:
    for word in range(words):
        first, end = range_of(postings, ranges, slot + word * FIELD_COUNT)
        scratch.cursors[2 * word], scratch.cursors[2 * word + 1] = first, end


@routine
def all_hold(scratch: Scratch, postings: Postings, words: int, page: int) -> bool:
    """Move the cursors forward to a page, and tell whether it holds every word."""
    for word in range(words):
        end = scratch.cursors[2 * word + 1]
        posting = scratch.cursors[2 * word] = seek_page(postings, scratch.cursors[2 * word], end, page)
        if posting == end or postings.pages[posting] != page:
            return False
    return True


@routine
def occurrences(scratch: Scratch, postings: Postings, words: int) -> int:
    """Count the phrase in the cursors' page, and leave its start positions in `scratch.found`.

    Each word stamps the starts that it agrees with, if they have the stamp of the word before. This needs no
    branch that depends on the positions.
    """
    marks, mask = scratch.marks, len(scratch.marks) - 1
    stamp = scratch.status[STAMP]
    scratch.status[STAMP] += words
    agreed = 0
    for word in range(words):
        posting = scratch.cursors[2 * word]
        position, bit, width = first_position(postings, place_of(postings, posting))
        start, agreed = position - word, 0
        for number in range(count_at(postings, posting)):
            if number:
                gap = gap_at(postings, bit, width, number - 1)
                if not gap:
                    continue
                start += gap
            agrees = (word == 0) | (marks[start & mask] == stamp + word)
            marks[start & mask] = (stamp + word + 1) * agrees
            scratch.found[agreed & mask] = start & mask
            agreed += agrees
        if not agreed:
            break
    return agreed


@routine
def count_phrases(
    scratch: Scratch, postings: Postings, pages: int, ranges: Buffer, slot: int, words: int
) -> None:
    """Write to `scratch.counted` how often the phrase is in the page of each `scratch.selected` posting."""
    rewind(scratch, postings, ranges, slot, words)
    for i in range(pages):
        is_possible = all_hold(scratch, postings, words, postings.pages[scratch.selected[i]] + 0)
        scratch.counted[i] = occurrences(scratch, postings, words) if is_possible else 0
