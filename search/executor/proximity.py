"""Measures how much of a query is in one place: a heading, a link text, or a few words of the body."""

from typing import Final

from search.executor.lookups import range_of
from search.executor.registers import SPAN, Scratch, add, clear_scores
from search.index.positions import first_position, gap_at, place_of
from search.index.postings import MAX_PAGES, Postings, count_at, seek, seek_page
from search.jit import Buffer, routine

STEP: Final = 4  # words; in the body, a place starts at each step and is two steps long

# Two registers, used here to score places instead of pages.
_SHARES: Final = 1
_WORDS: Final = 2


@routine
def _read_positions(postings: Postings, ranges: Buffer, slot: int, page: int, positions: Buffer) -> int:
    first, end = range_of(postings, ranges, slot)
    posting = seek_page(postings, first, end, page)
    if posting == end or postings.pages[posting] != page:
        return 0
    position, bit, width = first_position(postings, place_of(postings, posting))
    count = min(count_at(postings, posting), len(positions))
    for i in range(count):
        positions[i] = position & 0x7FFFFFFF
        position += gap_at(postings, bit, width, i)
    return count


@routine
def read_boundaries(scratch: Scratch, postings: Postings, ranges: Buffer, slot: int, page: int) -> int:
    """Write a page's BOUNDARY positions to `scratch.matches`, and return their number."""
    return _read_positions(postings, ranges, slot, page, scratch.matches)


@routine
def credit_word(
    scratch: Scratch, postings: Postings, ranges: Buffer, slot: int, page: int, share: float, boundaries: int
) -> None:
    """Add a word's share of the query, once, to each place that holds it. No boundaries means the body."""
    shares, words, done = scratch.sizes[_SHARES], scratch.sizes[_WORDS], -1
    for i in range(_read_positions(postings, ranges, slot, page, scratch.found)):
        if boundaries:
            first = last = seek(scratch.matches, max(done, 0), boundaries, scratch.found[i])
        else:
            first, last = scratch.found[i] // STEP, scratch.found[i] // STEP + 1
        for place in range(max(first, done + 1), min(last + 1, MAX_PAGES)):
            shares = add(scratch, _SHARES * SPAN, shares, place, share)
            if boundaries:
                words = add(scratch, _WORDS * SPAN, words, place, 1.0)
            done = place
    scratch.sizes[_SHARES], scratch.sizes[_WORDS] = shares, words


@routine
def best_place(scratch: Scratch, boundaries: int, strictness: float) -> float:
    """The largest share of the query that one place holds, from 0 to 1.

    For a heading or link text it is squared, since half a name says little. It is also reduced, by up to
    `strictness`, for words that are not in the query.
    """
    best = 0.0
    for i in range(scratch.sizes[_SHARES]):
        place = scratch.members[_SHARES * SPAN + i] + 0
        share = min(scratch.scores[_SHARES * SPAN + place], 1.0)
        purity = 1.0
        if 0 < place < boundaries:
            length = max(scratch.matches[place] - scratch.matches[place - 1] - 1, 1)
            purity = min(scratch.scores[_WORDS * SPAN + place] / length, 1.0)
        best = max(best, share * (share if boundaries else 1.0) * (1 - strictness + strictness * purity))
    clear_scores(scratch, _SHARES)
    clear_scores(scratch, _WORDS)
    return best
