"""A hash table that finds a text among the terms of all fields, in about one memory access.

It uses open addressing. A term's home slot depends only on its text, so equal terms of different fields are
adjacent. An entry is the term's number plus its hash, which rules out other texts without reading them.
A term with no free slot within _REACH of its home is left out, and is found by binary search.
"""

from typing import Final

import numpy as np

from search.index.arrayfile import Array
from search.index.fields import FIELD_COUNT
from search.index.postings import Postings, compare_term, find_terms
from search.jit import Buffer, Kernel, prefetch, routine

_REACH: Final = 64
_AHEAD: Final = 16  # how many terms ahead the home slot is prefetched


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
    """Find `text[span]` in each field of the mask `fields`. Its terms go to pair `at + field` of `ranges`."""
    table, home = postings.term_table, _home(postings.term_table, hashed)
    for place in range(home, min(home + _REACH, len(table))):
        if not table[place]:
            return
        term = table[place] - hashed
        if 0 <= term < postings.field_starts[FIELD_COUNT]:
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
    """As `look_up`, but by binary search, which also works for a prefix."""
    for field in range(FIELD_COUNT):
        if fields >> field & 1:
            first, last = find_terms(postings, field, text, span[0], span[1], as_prefix)
            ranges[2 * (at + field)], ranges[2 * (at + field) + 1] = first, last
