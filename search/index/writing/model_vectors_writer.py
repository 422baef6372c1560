"""Embeds the committed pages of an index with a sentence model. One process at a time may do so."""

import os
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from search.analysis.tokens import utf8
from search.common.files import sync_directory
from search.embedding.model import Model
from search.index.arrayfile import Array
from search.index.commit import SegmentCommit, open_commit
from search.index.model_vectors import PREFIX, open_model_vectors
from search.index.segment import Segment
from search.index.vectors import PageContent, Vectors

SAVE_EVERY = 5.0  # seconds: the most work that a kill loses, and the longest that searches wait for it
_MAX_MERGED_PAGES = 1 << 16
_MAX_UNUSED_SHARE = 0.2  # of a file's rows


class ModelVectorsWriter:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._segments: list[SegmentCommit] = []
        self._files = open_model_vectors(directory, {})
        for path in [*directory.glob(f"{PREFIX}*"), *directory.glob(f".{PREFIX}*")]:
            if path.name not in self._files:  # damaged, or unfinished
                path.unlink()

    def keep_only(self, model: str | None) -> None:
        """Delete the vectors of all other models."""
        self._replace([name for name, vectors in self._files.items() if vectors.model != model], None)

    def embed_missing(self, model: Model, threads: int = 1) -> Generator[tuple[int, int]]:
        """Yield, as it goes, how many pages are embedded and how many were missing. Closing it saves them."""
        missing = self._missing_pages()
        parts: list[Vectors] = []
        saved_at, pool = time.monotonic(), ThreadPoolExecutor(threads)
        try:
            for done, part in enumerate(pool.map(lambda place: _embed(model, *place), missing), 1):
                parts.append(part)
                if time.monotonic() > saved_at + SAVE_EVERY:
                    self._add(parts)
                    parts, saved_at = [], time.monotonic()
                yield done, len(missing)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            self._add(parts)

    def prune(self, most_unused: float = _MAX_UNUSED_SHARE) -> None:
        """Rewrite each file in which more than this share of the rows are of pages that are gone."""
        if not self._files:
            return
        live = np.concatenate([np.zeros(0, "Q"), *(digests for _, _, digests in self._live_pages())])
        for name, vectors in list(self._files.items()):
            rows = np.flatnonzero(np.isin(vectors.digests, live))
            if len(rows) < (1 - most_unused) * len(vectors.digests):
                self._replace([name], vectors.select(rows) if len(rows) else None)

    def _live_pages(self) -> Iterator[tuple[Segment, Array, Array]]:
        """Each segment of the latest commit, with its live pages and their digests."""
        self._segments = open_commit(self._directory, self._segments, resident=False)[1]
        for committed in self._segments:
            pages = np.flatnonzero(committed.live())
            yield committed.segment, pages, committed.segment.vectors.digests[pages]

    def _missing_pages(self) -> list[tuple[Segment, int]]:
        embedded = np.concatenate([np.zeros(0, "Q"), *(vectors.digests for vectors in self._files.values())])
        return [
            (segment, page)
            for segment, pages, digests in self._live_pages()
            for page in pages[~np.isin(digests, embedded)].tolist()
        ]

    def _add(self, parts: Sequence[Vectors]) -> None:
        """Write a file that also takes in each older one of up to twice its size, so that files stay few."""
        if not parts:
            return
        merged, pages = [], len(parts)
        for name, vectors in sorted(self._files.items(), key=lambda item: len(item[1].digests)):
            if len(vectors.digests) <= min(2 * pages, _MAX_MERGED_PAGES - pages):
                merged.append(name)
                pages += len(vectors.digests)
        self._replace(merged, Vectors.join([*(self._files[name] for name in merged), *parts]))

    def _replace(self, names: Sequence[str], vectors: Vectors | None) -> None:
        if vectors:
            path = self._directory / f"{PREFIX}{os.urandom(8).hex()}.vectors"
            vectors.write(draft := path.with_name(f".{path.name}"))
            self._files[path.name] = Vectors.read(draft.replace(path))
            sync_directory(self._directory)
        for name in names:
            (self._directory / name).unlink()
            del self._files[name]


def _embed(model: Model, segment: Segment, page: int) -> Vectors:
    url, title = map(utf8, segment.doc_meta(page))
    vectors = Vectors.embed(model, [PageContent(url, title, segment.stored_fields(page).body)], [True])
    return replace(vectors, digests=segment.vectors.digests[[page]])
