"""Reads postings from Python, for callers that do not need a kernel's speed."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from search.analysis.stemming import STEMMER_NUMBERS, stemmer_for
from search.index.arrayfile import Array
from search.index.fields import FACET, FIELD_COUNT, STEMMER_FACET
from search.index.postings import Postings, find_terms, gap_at, gaps_of, term_at


def terms_with(postings: Postings, field: int, text: bytes, *, as_prefix: bool) -> range:
    return range(*find_terms(postings, field, text, 0, len(text), as_prefix))


def postings_of(postings: Postings, term: int) -> range:
    return range(postings.posting_starts[term], postings.posting_starts[term + 1])


def positions_of(postings: Postings, posting: int) -> Iterator[int]:
    return accumulate(gap_at(postings, place) for place in range(*gaps_of(postings, posting)))


def page_counts(postings: Postings, terms: range, counted: Array) -> Array:
    """For each term, how many of the pages marked in `counted` hold it."""
    starts = np.asarray(postings.posting_starts[terms.start : terms.stop + 1])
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
