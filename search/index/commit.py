"""The segments of the latest commit, opened together."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from search.errors import TseError
from search.index.arrayfile import Array, damaged, evict
from search.index.manifest import FORMAT, Manifest, SegmentEntry, generations, read_manifest
from search.index.segment import LinksFile, Segment

_SEGMENTS_FOR_THREADS = 3  # checking fewer is faster than importing a thread pool


class OlderIndexError(TseError):
    """The index must be migrated first, which `opening.open_index` and the writer do."""


@dataclass(frozen=True)
class SegmentCommit:
    """A segment with the links file and the deleted pages that one commit gives it."""

    segment: Segment
    links: LinksFile
    deleted: tuple[int, ...] = ()

    @property
    def entry(self) -> SegmentEntry:
        return SegmentEntry(self.segment.name, self.links.path.name, self.deleted)

    @property
    def live_count(self) -> int:
        return self.segment.page_count - len(self.deleted)

    def live(self) -> Array:
        """A mask of the pages that are not deleted."""
        live = np.ones(self.segment.page_count, bool)
        live[list(self.deleted)] = False
        return live

    def without(self, keys: Array) -> "SegmentCommit":
        """The same segment with these pages deleted too."""
        pages = self.segment.pages_with(keys).tolist()
        return replace(self, deleted=tuple(sorted({*self.deleted, *pages}))) if pages else self

    def evict(self) -> None:
        for mapped in (self.segment.postings.pages, self.links.postings.pages, self.segment.vectors.digests):
            evict(mapped)


def open_segment(
    directory: Path, entry: SegmentEntry, known: SegmentCommit | None = None, copy: bool = False
) -> SegmentCommit:
    """Open a segment. `known` is the same segment from an earlier commit; its files are reused."""
    segment = known.segment if known else Segment(directory, entry.name, copy)
    path = directory / entry.links
    links = known.links if known and known.links.path == path else LinksFile(path, segment.page_count, copy)
    if entry.deleted and not 0 <= entry.deleted[0] <= entry.deleted[-1] < segment.page_count:
        raise damaged(segment.path, "lacks a page that is marked deleted")
    return SegmentCommit(segment, links, entry.deleted)


def open_commit(
    directory: Path, known: Iterable[SegmentCommit] = (), resident: bool = True
) -> tuple[Manifest, list[SegmentCommit]]:
    """Open the latest commit, and retry if a writer replaces it meanwhile.

    Checking a segment reads all of it. If `resident`, it stays in memory; see `arrayfile.COPIES`.
    """
    opened = {committed.segment.name: committed for committed in known}

    def open_one(entry: SegmentEntry) -> SegmentCommit:
        committed = opened[entry.name] = open_segment(directory, entry, opened.get(entry.name), resident)
        if not resident:
            committed.evict()
        return committed

    while True:
        before = generations(directory)
        try:
            manifest = read_manifest(directory)
            if manifest.version < FORMAT:
                raise OlderIndexError(f"the index in {directory} has the older format {manifest.version}")
            if not resident or len(manifest.segments) - len(opened) < _SEGMENTS_FOR_THREADS:
                return manifest, list(map(open_one, manifest.segments))
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(os.cpu_count()) as threads:
                return manifest, list(threads.map(open_one, manifest.segments))
        except FileNotFoundError as error:
            if generations(directory) == before:
                raise damaged(Path(error.filename), "is missing") from error
