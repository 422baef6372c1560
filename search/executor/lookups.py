"""The terms that a query needs, and where each segment has them.

Each term gets FIELD_COUNT consecutive slots, and `terms.slot + field` names the first word of some Terms in
one field. The words of a phrase follow at steps of FIELD_COUNT.
"""

from collections.abc import Sequence
from functools import cache
from typing import Final, NamedTuple

from msgspec import Struct

from search.executor.bitset import holds
from search.index.columns import Columns
from search.index.fields import FIELD_COUNT, LINK_FIELDS
from search.index.postings import PROBE_COST, Postings, postings_range, seek_page
from search.index.term_table import expect, hash_of, look_up, search_for
from search.jit import Buffer, Kernel, KernelArgs, prefetch, routine
from search.query.limits import MAX_POSTINGS, MAX_POSTINGS_PER_PAGE
from search.query.tree import Terms

_AS_PREFIX: Final = 1 << 15
_IN_LINKS: Final = sum(1 << field for field in LINK_FIELDS)
_TERM_END: Final = 0xFF
_PREFETCHED: Final = 256  # postings of each term, which are loaded while Python plans the search

PostingsRange = tuple[int, int]  # postings, from the first to the end


class SegmentArrays(NamedTuple):
    """A segment as kernels see it."""

    pages: Postings
    links: Postings
    keys: Buffer
    columns: Columns
    priors: Buffer
    usual_prior: Buffer  # one number, which only the priors of `high_prior_docs` exceed
    high_prior_docs: Buffer  # a small set of pages
    stemmers: Buffer  # page -> the number of its stemmer
    deleted_docs: Buffer  # the set of deleted, banned and expired pages
    deleted_pages: Buffer  # the same as a sorted list
    adult: Buffer  # the set of those that safe search hides


class Lookups(Struct, gc=False):
    """`encoded` holds for each term two bytes of field bits, its text, and _TERM_END."""

    encoded: bytes = b""
    slots: int = 0

    def add(
        self, terms: Sequence[bytes], fields: tuple[int, ...], as_prefix: bool = False, foreign: int = 0
    ) -> Terms:
        """Add one term or more."""
        slot, header = self.slots, _header(fields, as_prefix)
        self.encoded += header + (b"\xff" + header).join(terms) + b"\xff"
        self.slots += FIELD_COUNT * len(terms)
        return Terms(terms, fields, as_prefix, slot, foreign)


class LookupsWithoutLinks(Lookups):
    """Finds no term in link text."""

    def add(
        self, terms: Sequence[bytes], fields: tuple[int, ...], as_prefix: bool = False, foreign: int = 0
    ) -> Terms:
        added = super().add(terms, tuple(field for field in fields if field not in LINK_FIELDS), as_prefix)
        return Terms(terms, fields, as_prefix, added.slot, foreign)


@cache
def _header(fields: tuple[int, ...], as_prefix: bool) -> bytes:
    return (sum(1 << field for field in fields) | _AS_PREFIX * as_prefix).to_bytes(2, "little")


@routine
def locate(segment: SegmentArrays, encoded: Buffer, ranges: Buffer) -> None:
    """Write each slot's range of terms to two numbers of `ranges`."""
    for i in range(len(ranges)):
        ranges[i] = 0
    at = slot = 0
    while at < len(encoded):  # first ask for all the entries of the tables, so that they load together
        end, hashed = _term_end_and_hash(encoded, at + 2)
        expect(segment.pages, hashed)
        expect(segment.links, hashed)
        at = end + 1
    at = 0
    while at < len(encoded):
        wanted, start = encoded[at] | encoded[at + 1] << 8, at + 2
        end, hashed = _term_end_and_hash(encoded, start)
        for fields in (wanted & ~_IN_LINKS & ~_AS_PREFIX, wanted & _IN_LINKS):
            postings = segment.links if fields & _IN_LINKS else segment.pages
            if wanted >= _AS_PREFIX:
                search_for(postings, fields, encoded, (start, end), True, ranges, slot)
            elif fields:
                look_up(postings, fields, encoded, (start, end), hashed, ranges, slot)
        at, slot = end + 1, slot + FIELD_COUNT


@routine
def _term_end_and_hash(encoded: Buffer, start: int) -> tuple[int, int]:
    end = start
    while encoded[end] != _TERM_END:
        end += 1
    return end, hash_of(encoded, start, end)


@routine
def postings_for(segment: SegmentArrays, slot: int) -> Postings:
    return segment.links if _IN_LINKS >> slot % FIELD_COUNT & 1 else segment.pages


@routine
def breaks_of(segment: SegmentArrays, page: int) -> Buffer:
    return segment.columns.breaks[segment.columns.break_starts[page] : segment.columns.break_starts[page + 1]]


@routine
def range_of(postings: Postings, ranges: Buffer, slot: int) -> PostingsRange:
    return postings_range(postings, ranges[2 * slot] + 0, ranges[2 * slot + 1] + 0)


@Kernel
def count_pages(segments: KernelArgs[SegmentArrays], encoded: Buffer, ranges: Buffer, counts: Buffer) -> None:
    """Add each slot's doc_freq to `counts`. Deleted pages are left out, so they change no score."""
    for number in range(len(segments)):
        segment = segments[number]
        locate(segment, encoded, ranges)
        budget = max(MAX_POSTINGS, MAX_POSTINGS_PER_PAGE * len(segment.keys))  # a query past it is refused
        for slot in range(len(counts)):
            if ranges[2 * slot] == ranges[2 * slot + 1]:
                continue
            postings = postings_for(segment, slot)
            first, end = range_of(postings, ranges, slot)
            for posting in range(first, min(end, first + _PREFETCHED), 32):
                prefetch(postings.pages, posting)
                prefetch(postings.counts, posting)
            budget -= end - first
            is_sorted = ranges[2 * slot + 1] - ranges[2 * slot] == 1
            counts[slot] += (
                end - first - (_deleted_in(segment, postings, first, end, is_sorted) if budget > 0 else 0)
            )


@routine
def _deleted_in(segment: SegmentArrays, postings: Postings, first: int, end: int, is_sorted: bool) -> int:
    deleted = 0
    if is_sorted and len(segment.deleted_pages) * PROBE_COST < end - first:
        for page in segment.deleted_pages:
            first = seek_page(postings, first, end, page + 0)
            deleted += first < end and postings.pages[first] == page
    else:
        for posting in range(first, end if len(segment.deleted_pages) else 0):
            deleted += holds(segment.deleted_docs, postings.pages[posting] + 0)
    return deleted
