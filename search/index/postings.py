"""The inverted index of one segment, and the routines that read it.

Terms are sorted by field and then by bytes. A term has one posting for each page that holds it, in page
order. A posting is a page number, a count and (except in EXACT) that many positions, which positions.py
reads. The postings of consecutive terms are adjacent, so a prefix is one postings range.

Pages and counts have a fixed width, so scoring decodes nothing. The few counts that do not fit are in a side
table. For the arrays that are marked as packed, see packed.py.
"""

from typing import Final, NamedTuple

import numpy as np

from search.index.arrayfile import Array, are_offsets
from search.index.fields import EXACT, FIELD_COUNT
from search.index.packed import ONE_ZERO, count_of, span_of
from search.jit import Buffer, routine

MAX_PAGES: Final = 1 << 16  # in a segment, so that a page number takes two bytes
LARGE: Final = 255  # a count of this or more is in `large_counts`

PROBE_COST: Final = 24  # seeking one page costs about as much as reading this many postings
_SHORT_SEEK: Final = 32  # postings, about one line of the cache


class Postings(NamedTuple):
    field_starts: Buffer  # field -> its first term
    term_starts: Buffer  # term -> its offset in term_text; packed
    term_text: Buffer
    term_table: Buffer  # see term_table.py
    posting_starts: Buffer  # term -> its first posting; packed
    pages: Buffer  # posting -> page
    counts: Buffer  # posting -> occurrences, up to LARGE
    large_postings: Buffer  # the postings that reach LARGE, sorted
    large_counts: Buffer
    stride_places: Buffer  # this and the next: see positions.py
    positions: Buffer
    lengths: Buffer  # field * pages + page -> words

    @classmethod
    def empty(cls, page_count: int) -> "Postings":
        sizes = (FIELD_COUNT + 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, FIELD_COUNT * page_count)
        arrays = cls(*map(np.zeros, sizes, TYPES.values()))
        return arrays._replace(term_starts=ONE_ZERO, posting_starts=ONE_ZERO)


TYPES = dict(zip(Postings._fields, "iBBIBHBiiBBi", strict=True))


def for_kernels(postings: Postings) -> Postings:
    return Postings(*(array.data for array in postings))


def is_safe(postings: Postings, page_count: int) -> bool:
    """Whether the routines that read postings stay inside the arrays, even if the other values are wrong."""
    terms, most_words = count_of(postings.term_starts) - 1, 8 * len(postings.positions)
    return bool(
        are_offsets(postings.field_starts, FIELD_COUNT, terms)
        and count_of(postings.posting_starts) == terms + 1
        and len(postings.counts) == len(postings.pages)
        and len(postings.lengths) == FIELD_COUNT * page_count
        and len(postings.large_counts) == len(postings.large_postings)
        and (postings.large_postings[:-1] < postings.large_postings[1:]).all()
        and postings.pages.max(initial=0) < page_count
        and postings.counts.min(initial=1) > 0
        and postings.large_counts.min(initial=LARGE) >= LARGE
        and postings.large_counts.max(initial=0) <= most_words
        and 0 <= postings.lengths.min() <= postings.lengths.max() <= most_words
    )


def positioned_postings(postings: Postings) -> int:
    """The number of postings that have positions. They come before the others."""
    return postings_range(postings, 0, int(postings.field_starts[EXACT]))[1]


def term_at(postings: Postings, term: int) -> bytes:
    start, end = span_of(postings.term_starts, term, term + 1, len(postings.term_text))
    return bytes(postings.term_text[start:end])


def full_counts(postings: Postings, first: int, end: int) -> Array:
    """The counts of a postings range, including those of LARGE or more."""
    counts = np.asarray(postings.counts[first:end], np.int32)
    low, high = np.searchsorted(postings.large_postings, np.array((first, end), np.int32))
    counts[np.asarray(postings.large_postings[low:high]) - first] = postings.large_counts[low:high]
    return counts


@routine
def postings_range(postings: Postings, first_term: int, end_term: int) -> tuple[int, int]:
    """The first posting of some consecutive terms, and the end of their postings."""
    if first_term == end_term:
        return 0, 0
    return span_of(postings.posting_starts, first_term, end_term, len(postings.pages))


@routine
def compare_term(postings: Postings, term: int, text: Buffer, start: int, end: int, as_prefix: bool) -> int:
    """Compare a term with text[start:end], as strcmp does. With `as_prefix`, a longer term can be equal."""
    term_start, term_end = span_of(postings.term_starts, term, term + 1, len(postings.term_text))
    surplus = term_end - term_start - (end - start)
    for i in range(end - start + min(surplus, 0)):
        if postings.term_text[term_start + i] != text[start + i]:
            return 1 if postings.term_text[term_start + i] > text[start + i] else -1
    return min(surplus, 0) if as_prefix else surplus


@routine
def find_terms(
    postings: Postings, field: int, text: Buffer, start: int, end: int, as_prefix: bool
) -> tuple[int, int]:
    """The range of a field's terms that equal text[start:end], or begin with it."""
    first = postings.field_starts[field] + 0
    high = field_end = postings.field_starts[field + 1] + 0
    while first < high:
        middle = (first + high) >> 1
        if compare_term(postings, middle, text, start, end, as_prefix) < 0:
            first = middle + 1
        else:
            high = middle
    last = first
    high = field_end if as_prefix else min(first + 1, field_end)
    while last < high:
        middle = (last + high) >> 1
        if compare_term(postings, middle, text, start, end, as_prefix) > 0:
            high = middle
        else:
            last = middle + 1
    return first, last


@routine
def seek(numbers: Buffer, at: int, end: int, target: int) -> int:
    """Galloping search: the first index from `at` whose number is at least `target`, or else `end`."""
    step = 1
    while at + step < end and numbers[at + step] < target:
        at += step
        step <<= 1
    if at >= end or numbers[at] >= target:
        return at
    step = min(step, end - at)
    while step > 1:
        half = step >> 1
        at += half * (numbers[at + half] < target)
        step -= half
    return at + 1


@routine
def seek_page(postings: Postings, at: int, end: int, page: int) -> int:
    """As `seek` in a term's pages. It starts where the page would be if the rest were spread evenly."""
    if end - at > _SHORT_SEEK and postings.pages[at] < page:
        passed = postings.pages[at] + 0
        guess = at + (page - passed) * (end - at) // (len(postings.lengths) // FIELD_COUNT - passed)
        for start in (guess - _SHORT_SEEK // 4, guess - 2 * _SHORT_SEEK):
            if start > at and postings.pages[start] < page:
                at = start
    return seek(postings.pages, at, end, page)


@routine
def overflow_at(places: Buffer, values: Buffer, place: int, default: int) -> int:
    found = seek(places, 0, len(places), place)
    return values[found] + 0 if found < len(values) else default


@routine
def count_at(postings: Postings, posting: int) -> int:
    count: int = postings.counts[posting] + 0
    return (
        count
        if count < LARGE
        else overflow_at(postings.large_postings, postings.large_counts, posting, count)
    )
