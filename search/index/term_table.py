"""Finds a text among the terms of all fields at once, in about one read of memory.

The table is open-addressed. A term's home depends on its text alone, so the terms that share a text lie
together. An entry is the term's number plus the hash of its text, which rules out other texts unread.
A term with no free place within _REACH of its home is left out, so no choice of words makes it slow.
"""

from typing import Final

import numpy as np

from search.index.arrayfile import Array
from search.index.fields import FIELD_COUNT
from search.index.postings import Postings, compare_term, find_terms
from search.jit import Buffer, Kernel, prefetch, routine

_REACH: Final = 64
_AHEAD: Final = 16  # terms whose homes are fetched from memory while one is placed


def build_term_table(text: Array, starts: Array) -> Array:
    table = np.zeros(len(starts) * 3 // 2 + _REACH, "I")
    _fill(text, starts, np.empty(len(starts) - 1, "I"), table)
    return table


@routine
def hash_of(text: Buffer, start: int, end: int) -> int:
    """FNV-1a, brought into the range from 1 to 2**31."""
    state = 0x811C9DC5
    for at in range(start, end):
        state = (state ^ text[at]) * 0x01000193 & 0xFFFFFFFF
    return (state ^ state >> 15) % (1 << 31) + 1


@routine
def _home(table: Buffer, hashed: int) -> int:
    return (hashed * 0x9E3779B1 & 0xFFFFFFFF) * max(len(table) - _REACH, 0) >> 32


@Kernel
def _fill(text: Buffer, starts: Buffer, hashes: Buffer, table: Buffer) -> None:
    for term in range(len(hashes)):
        hashes[term] = hash_of(text, starts[term] + 0, starts[term + 1] + 0)
    for term in range(len(hashes)):
        prefetch(table, _home(table, hashes[min(term + _AHEAD, len(hashes) - 1)] + 0))
        home = _home(table, hashes[term] + 0)
        for place in range(home, home + _REACH):
            if not table[place]:
                table[place] = hashes[term] + term
                break


@routine
def expect(postings: Postings, hashed: int) -> None:
    prefetch(postings.term_table, _home(postings.term_table, hashed))


@routine
def look_up(
    postings: Postings, fields: int, text: Buffer, span: tuple[int, int], hashed: int, ranges: Buffer, at: int
) -> None:
    """For each field that has its bit in `fields` and holds this span of `text`, write its range of terms
    to pair number `at + field` of `ranges`.
    """
    table, home = postings.term_table, _home(postings.term_table, hashed)
    for place in range(home, min(home + _REACH, len(table))):
        if not table[place]:
            return
        term = table[place] - hashed
        if 0 <= term < len(postings.term_starts) - 1:
            field = 0
            for later in range(1, FIELD_COUNT):
                field += postings.field_starts[later] <= term
            if fields >> field & 1 and compare_term(postings, term, text, span[0], span[1], False) == 0:
                ranges[2 * (at + field)], ranges[2 * (at + field) + 1] = term, term + 1
    search_for(postings, fields, text, span, False, ranges, at)


@routine
def search_for(
    postings: Postings,
    fields: int,
    text: Buffer,
    span: tuple[int, int],
    as_prefix: bool,
    ranges: Buffer,
    at: int,
) -> None:
    """As `look_up`, without the table, and so also for a prefix."""
    for field in range(FIELD_COUNT):
        if fields >> field & 1:
            first, last = find_terms(postings, field, text, span[0], span[1], as_prefix)
            ranges[2 * (at + field)], ranges[2 * (at + field) + 1] = first, last
