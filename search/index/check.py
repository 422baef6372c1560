"""Verifies a whole index, including the checks that opening it skips."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from search.index.arrayfile import damaged
from search.index.locations import page_key
from search.index.model_vectors import model_file_names
from search.index.opening import open_index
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
    """Whether each term's pages are in order, and the number of positions agrees with the counts."""
    in_order = np.ones(len(postings.pages) + 1, bool)
    in_order[1:-1] = postings.pages[1:] > postings.pages[:-1]
    in_order[postings.posting_starts] = True
    occurrences = full_counts(postings, 0, positioned_postings(postings)).sum()
    return bool(in_order.all() and occurrences == len(postings.gaps))
