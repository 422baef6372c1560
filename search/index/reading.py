"""Reads postings from Python, for callers that do not need a kernel's speed."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from search.analysis.stemming import STEMMER_NUMBERS, stemmer_for
from search.index.arrayfile import Array
from search.index.fields import FACET, FIELD_COUNT, STEMMER_FACET
from search.index.packed import unpack_offsets
from search.index.positions import first_position, gap_at, place_of
from search.index.postings import Postings, count_at, find_terms, postings_range, term_at


def terms_with(postings: Postings, field: int, text: bytes, *, as_prefix: bool) -> range:
    return range(*find_terms(postings, field, text, 0, len(text), as_prefix))


def postings_of(postings: Postings, term: int) -> range:
    return range(*postings_range(postings, term, term + 1))


def posting_starts_of(postings: Postings, terms: range) -> Array:
    """Each term's first posting, and then the end of the last one's."""
    return unpack_offsets(postings.posting_starts, terms.start, terms.stop, len(postings.pages))


def term_starts_of(postings: Postings, field: int) -> Array:
    """Where each of a field's terms starts in `term_text`, and where the last ends."""
    first, end = map(int, postings.field_starts[field : field + 2])
    return unpack_offsets(postings.term_starts, first, end, len(postings.term_text))


def positions_of(postings: Postings, posting: int) -> Iterator[int]:
    first, bit, width = first_position(postings, place_of(postings, posting))
    gaps = (gap_at(postings, bit, width, number) for number in range(count_at(postings, posting) - 1))
    return accumulate(gaps, initial=first)


def page_counts(postings: Postings, terms: range, counted: Array) -> Array:
    """For each term, how many of the pages marked in `counted` hold it."""
    starts = posting_starts_of(postings, terms)
    running = np.cumsum(counted[np.asarray(postings.pages[starts[0] : starts[-1]])])
    counts: Array = np.diff(np.concatenate(([0], running))[starts - starts[0]])
    return counts


def page_stemmers(postings: Postings) -> Array:
    """The number of each page's stemmer, read from the FACET field."""
    numbers = np.zeros(len(postings.lengths) // FIELD_COUNT, "B")
    for term in terms_with(postings, FACET, STEMMER_FACET.encode(), as_prefix=True):
        code = term_at(postings, term).decode(errors="replace").removeprefix(STEMMER_FACET)
        span = postings_of(postings, term)
        numbers[postings.pages[span.start : span.stop]] = STEMMER_NUMBERS[stemmer_for(code)]
    return numbers


def facet_counts(postings: Postings, facet: str, counted: Array) -> dict[str, int]:
    """The values of a facet such as `site:`, with how many of the pages marked in `counted` have each."""
    prefix = facet.encode()
    terms = terms_with(postings, FACET, prefix, as_prefix=True)
    return {
        term_at(postings, term).removeprefix(prefix).decode(errors="replace"): count
        for term, count in zip(terms, page_counts(postings, terms, counted).tolist(), strict=True)
        if count
    }
