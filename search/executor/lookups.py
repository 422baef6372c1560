"""The terms that a query needs, and where each segment has them.

Each term gets FIELD_COUNT consecutive slots, and `terms.slot + field` names the first word of some Terms in
one field. The words of a phrase follow at steps of FIELD_COUNT.
"""

from array import array
from functools import cache
from typing import Final

from search.index.fields import FIELD_COUNT, LINK_FIELDS
from search.index.postings import Postings, find_terms
from search.jit import Buffer, Kernel, routine
from search.query.tree import Terms

VISIBLE: Final = 0  # the states of a page
HIDDEN: Final = 1  # from safe search
GONE: Final = 2  # deleted or banned

_AS_PREFIX: Final = 1 << 15
_TERM_END: Final = 0xFF
_ZERO = array("q", [0])


class Lookups:
    """`encoded` holds for each term two bytes of field bits, its text, and _TERM_END."""

    __slots__ = ("encoded", "slots")

    def __init__(self) -> None:
        self.encoded = b""
        self.slots = 0

    def add(self, terms: Terms) -> Terms:
        terms.slot = self.slots
        header = _header(terms.fields, terms.as_prefix)
        for term in terms.terms:
            self.encoded += header + term + b"\xff"
            self.slots += FIELD_COUNT
        return terms

    def zeros(self, per_slot: int) -> "array[int]":
        return _ZERO * (per_slot * self.slots)


@cache
def _header(fields: tuple[int, ...], as_prefix: bool) -> bytes:
    return (sum(1 << field for field in fields) | _AS_PREFIX * as_prefix).to_bytes(2, "little")


@routine
def locate(pages: Postings, links: Postings, encoded: Buffer, ranges: Buffer) -> None:
    """Write each slot's range of terms to two numbers of `ranges`."""
    at = slot = 0
    while at < len(encoded):
        wanted = encoded[at] | encoded[at + 1] << 8
        start = end = at + 2
        while encoded[end] != _TERM_END:
            end += 1
        for field in range(FIELD_COUNT):
            if wanted >> field & 1:
                postings = links if field in LINK_FIELDS else pages
                first, last = find_terms(postings, field, encoded, start, end, wanted >= _AS_PREFIX)
                ranges[2 * (slot + field)], ranges[2 * (slot + field) + 1] = first, last
        at, slot = end + 1, slot + FIELD_COUNT


@routine
def run_of(postings: Postings, ranges: Buffer, slot: int) -> tuple[int, int]:
    """The postings of a slot."""
    return postings.posting_starts[ranges[2 * slot]] + 0, postings.posting_starts[ranges[2 * slot + 1]] + 0


@Kernel
def count_pages(
    pages: Postings, links: Postings, encoded: Buffer, ranges: Buffer, states: Buffer, counts: Buffer
) -> None:
    """Add to each slot's count its pages that are not gone, so that a score depends on no history.

    `states` is empty if no page is gone.
    """
    locate(pages, links, encoded, ranges)
    for slot in range(len(counts)):
        if ranges[2 * slot] == ranges[2 * slot + 1]:
            continue
        postings = links if slot % FIELD_COUNT in LINK_FIELDS else pages
        first, end = run_of(postings, ranges, slot)
        gone = 0
        if len(states):
            for posting in range(first, end):
                gone += states[postings.pages[posting]] == GONE
        counts[slot] += end - first - gone
