"""Verifies a whole index, including the checks that opening it skips."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from search.index.arrayfile import are_offsets, damaged
from search.index.locations import page_key
from search.index.model_vectors import model_file_names
from search.index.opening import open_index
from search.index.packed import MAX_WIDTH, WIDTH_BITS, many_bits_at, unpack
from search.index.positions import PLACE_BITS, STRIDE, WIDTHS_BITS
from search.index.postings import Postings, full_counts, positioned_postings
from search.index.vectors import Vectors


class IndexContents(NamedTuple):
    checkpoint: str
    urls: set[str]


def check_index(directory: Path) -> IndexContents:
    """Read every page and posting. Raises the same errors as opening the index does."""
    manifest, segments = open_index(directory)
    urls: set[str] = set()
    for committed in segments:
        segment = committed.segment
        for file in (segment, committed.links):
            if not _is_orderly(file.postings):
                raise damaged(file.path, "has postings out of order")
        for page in np.flatnonzero(committed.live()).tolist():
            url = segment.document(page).url
            if url in urls or page_key(url) != segment.columns.keys[page]:
                raise damaged(segment.path, f"holds {url} twice or under another key")
            urls.add(url)
    for name in model_file_names(directory):
        with suppress(FileNotFoundError):  # merged meanwhile
            Vectors.read(directory / name)
    return IndexContents(manifest.checkpoint, urls)


def _is_orderly(postings: Postings) -> bool:
    """Whether the terms' offsets and each term's pages are in order, and the positions fit the counts."""
    starts, terms = unpack(postings.posting_starts), postings.field_starts[-1]
    if not (
        are_offsets(starts, terms, len(postings.pages))
        and are_offsets(unpack(postings.term_starts), terms, len(postings.term_text))
    ):
        return False
    in_order = np.ones(len(postings.pages) + 1, bool)
    in_order[1:-1] = postings.pages[1:] > postings.pages[:-1]
    in_order[starts] = True
    return bool(in_order.all()) and _positions_fit(postings)


def _positions_fit(postings: Postings) -> bool:
    """Whether each stride ends where the next starts, and the last at the end of the positions."""
    counts = full_counts(postings, 0, positioned_postings(postings))
    openings = np.arange(0, len(counts), STRIDE)
    if not len(counts) or len(postings.stride_places) != len(openings) * PLACE_BITS // 8 + 8:
        return not len(counts)
    places = many_bits_at(postings.stride_places, np.arange(len(openings)) * PLACE_BITS, PLACE_BITS)
    sizes = np.diff(openings, append=len(counts))
    gaps = np.add.reduceat(counts, openings) - sizes
    ends = np.cumsum(sizes * (places & MAX_WIDTH) + gaps * (places >> WIDTH_BITS & MAX_WIDTH))
    return bool(
        (ends[:-1] == places[1:] >> WIDTHS_BITS).all() and ends[-1] // 8 + 8 == len(postings.positions)
    )
