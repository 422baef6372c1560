"""Counts a segment's pages by the values of each filter."""

from collections import Counter
from weakref import WeakKeyDictionary

import numpy as np

from search.index.arrayfile import Array
from search.index.fields import FACET, FILTERS
from search.index.postings import term_at
from search.index.reading import posting_starts_of, terms_with
from search.index.segment import Segment

FACETS = [row.name for row in FILTERS if row.heading]

_columns: WeakKeyDictionary[Segment, dict[str, tuple[list[str], Array]]] = WeakKeyDictionary()


def count_facets(segment: Segment, counted: Array, counts: dict[str, Counter[str]]) -> None:
    """Add the pages that `counted` marks to the counts, by filter and value. An empty value is left out."""
    if segment not in _columns:
        _columns[segment] = {name: _column(segment, name) for name in FACETS}
    pages = np.flatnonzero(counted)
    for name, (values, ordinals) in _columns[segment].items():
        totals = np.bincount(ordinals[pages])
        counts[name].update({values[i]: int(totals[i]) for i in np.flatnonzero(totals).tolist() if values[i]})


def _column(segment: Segment, name: str) -> tuple[list[str], Array]:
    """A filter's values, and for each page the position of its value among them."""
    postings, prefix = segment.kernel_postings, f"{name}:".encode()
    terms = terms_with(postings, FACET, prefix, as_prefix=True)
    starts = posting_starts_of(postings, terms)
    ordinals = np.zeros(segment.page_count, "i")
    ordinals[postings.pages[starts[0] : starts[-1]]] = np.repeat(np.arange(1, len(starts)), np.diff(starts))
    return [
        "",
        *(term_at(postings, term)[len(prefix) :].decode(errors="replace") for term in terms),
    ], ordinals
