"""The inverted index of one segment, and the routines that read it.

Terms are sorted by field and then by bytes. A term has one posting for each page that holds it, in page
order. A posting is a page number, a count and (except in EXACT) that many positions, each stored as the gap
from the previous one. The postings of consecutive terms are adjacent, so a prefix is one postings range.

All numbers have a fixed width, so none needs decoding. The few that do not fit are in side tables.
"""

from typing import Final, NamedTuple

import numpy as np

from search.index.arrayfile import Array, are_offsets
from search.index.fields import EXACT, FIELD_COUNT
from search.jit import Buffer, routine

MAX_PAGES: Final = 1 << 16  # in a segment, so that a page number takes two bytes
LARGE: Final = 255  # a count of this or more is in `large_counts`
_STRIDE_BITS: Final = 3
STRIDE: Final = 1 << _STRIDE_BITS  # postings from one entry of `position_starts` to the next
WIDE: Final = 0xFFFF  # a gap of this or more is in `wide_gaps`

PROBE_COST: Final = 24  # seeking one page costs about as much as reading this many postings
_SHORT_SEEK: Final = 32  # postings, about one line of the cache
_BYTES: Final = 0x01010101010101  # the lowest bit of each byte, and of each pair of bytes
_PAIRS: Final = 0x0001000100010001


class Postings(NamedTuple):
    field_starts: Buffer  # field -> its first term
    term_starts: Buffer  # term -> its offset in term_text
    term_text: Buffer
    term_table: Buffer  # see term_table.py
    posting_starts: Buffer  # term -> its first posting
    pages: Buffer  # posting -> page
    counts: Buffer  # posting -> occurrences, up to LARGE
    large_postings: Buffer  # the postings that reach LARGE, sorted
    large_counts: Buffer
    position_starts: Buffer  # posting / STRIDE -> its first place in gaps
    gaps: Buffer  # up to WIDE
    wide_places: Buffer  # the places in gaps that reach WIDE, sorted
    wide_gaps: Buffer
    lengths: Buffer  # field * pages + page -> words

    @classmethod
    def empty(cls, page_count: int) -> "Postings":
        sizes = (FIELD_COUNT + 1, 1, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, FIELD_COUNT * page_count)
        return cls(*map(np.zeros, sizes, TYPES.values()))


TYPES = dict(zip(Postings._fields, "iiBIiHBiiiHiii", strict=True))


def for_kernels(postings: Postings) -> Postings:
    return Postings(*(array.data for array in postings))


def is_safe(postings: Postings, page_count: int) -> bool:
    """Whether the routines below stay inside the arrays, even if the other values are wrong."""
    terms = len(postings.term_starts) - 1
    if not (
        are_offsets(postings.field_starts, FIELD_COUNT, terms)
        and are_offsets(postings.term_starts, terms, len(postings.term_text))
        and are_offsets(postings.posting_starts, terms, len(postings.pages))
    ):
        return False
    strides = -(-positioned_postings(postings) // STRIDE)
    return bool(
        len(postings.counts) == len(postings.pages)
        and len(postings.lengths) == FIELD_COUNT * page_count
        and len(postings.large_counts) == len(postings.large_postings)
        and (postings.large_postings[:-1] < postings.large_postings[1:]).all()
        and are_offsets(postings.position_starts, strides, len(postings.gaps))
        and len(postings.wide_gaps) == len(postings.wide_places)
        and postings.pages.max(initial=0) < page_count
        and postings.counts.min(initial=1) > 0
        and postings.large_counts.min(initial=LARGE) >= LARGE
        and 0 <= postings.lengths.min() <= postings.lengths.max() <= len(postings.gaps)
    )


def positioned_postings(postings: Postings) -> int:
    """The number of postings that have positions. They come before the others."""
    return int(postings.posting_starts[postings.field_starts[EXACT]])


def term_at(postings: Postings, term: int) -> bytes:
    return bytes(postings.term_text[postings.term_starts[term] : postings.term_starts[term + 1]])


def full_counts(postings: Postings, first: int, end: int) -> Array:
    """The counts of a postings range, including those of LARGE or more."""
    counts = np.asarray(postings.counts[first:end], np.int32)
    low, high = np.searchsorted(postings.large_postings, np.array((first, end), np.int32))
    counts[np.asarray(postings.large_postings[low:high]) - first] = postings.large_counts[low:high]
    return counts


@routine
def compare_term(postings: Postings, term: int, text: Buffer, start: int, end: int, as_prefix: bool) -> int:
    """Compare a term with text[start:end], as strcmp does. With `as_prefix`, a longer term can be equal."""
    term_start = postings.term_starts[term]
    surplus: int = postings.term_starts[term + 1] - term_start - (end - start)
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
def _overflow(places: Buffer, values: Buffer, place: int, default: int) -> int:
    found = seek(places, 0, len(places), place)
    return values[found] + 0 if found < len(values) else default


@routine
def count_at(postings: Postings, posting: int) -> int:
    count: int = postings.counts[posting] + 0
    return (
        count if count < LARGE else _overflow(postings.large_postings, postings.large_counts, posting, count)
    )


@routine
def gap_at(postings: Postings, place: int) -> int:
    gap: int = postings.gaps[place] + 0
    return gap if gap < WIDE else _overflow(postings.wide_places, postings.wide_gaps, place, gap)


@routine
def four_gaps(postings: Postings, place: int, end: int) -> tuple[int, int, int, int]:
    """The next four gaps, with zeros from `end` on. Most postings have no more, so a loop is predictable."""
    gaps, left = postings.gaps, end - place
    if place + 4 <= len(gaps):
        four = (
            gaps[place] + 0,
            gaps[place + 1] * int(left > 1),
            gaps[place + 2] * int(left > 2),
            gaps[place + 3] * int(left > 3),
        )
        if four[0] + four[1] + four[2] + four[3] < WIDE:
            return four
    return (
        gap_at(postings, place),
        gap_at(postings, place + 1) if left > 1 else 0,
        gap_at(postings, place + 2) if left > 2 else 0,
        gap_at(postings, place + 3) if left > 3 else 0,
    )


@routine
def gaps_of(postings: Postings, posting: int) -> tuple[int, int]:
    """The range of places in `gaps` that holds a posting's positions."""
    opening = posting & -STRIDE
    earlier = -1  # the counts from `opening` to the posting, a byte each; -1 near the end of the array
    if opening + STRIDE <= len(postings.counts):
        earlier = 0
        for i in range(STRIDE):  # compiles to one load
            earlier |= postings.counts[opening + i] + 0 << 8 * i
        earlier &= (1 << 8 * (posting - opening)) - 1
    if (~earlier - _BYTES) & earlier & _BYTES << 7:  # some byte is LARGE
        first = 0
        for before in range(opening, posting):
            first += count_at(postings, before)
    else:
        first = ((earlier & _PAIRS * 0xFF) + (earlier >> 8 & _PAIRS * 0xFF)) * _PAIRS >> 48 & 0xFFFF
    first = min(first + postings.position_starts[posting >> _STRIDE_BITS], len(postings.gaps))
    return first, min(first + count_at(postings, posting), len(postings.gaps))
