"""Adds, replaces and deletes pages, and commits the result."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from whoosh.filedb.filestore import FileStorage

from search.common.files import replace_durably, sync_directory
from search.document import Document
from search.errors import DamagedIndexError, MissingIndexError, TseError
from search.index.codec import table_of_contents
from search.index.commit import SegmentCommit, open_commit
from search.index.locations import page_key
from search.index.manifest import INDEX_NAME, Manifest, generations, read_manifest, toc_path, with_manifest
from search.index.stored_fields import PackedDocument
from search.index.writing.anchors_writer import relinked
from search.index.writing.link_table import LinkSource
from search.index.writing.merge_policy import next_merge
from search.index.writing.merger import merge
from search.index.writing.segment_writer import SegmentBuilder

_INDEX_FILE = re.compile(rf"{INDEX_NAME}_[0-9a-z]+\..+|\.?_{INDEX_NAME}_[0-9]+\.toc.*")


class IndexWriter:
    """Holds Whoosh's write lock from construction to `close`. Use it from one thread at a time.

    Searches see nothing until `commit`, and closing drops what was not committed. With `fresh`, the first
    commit replaces whatever index is there, even a damaged one.
    """

    def __init__(self, directory: Path, *, fresh: bool = False) -> None:
        self._directory = directory
        directory.mkdir(parents=True, exist_ok=True)
        self._lock = FileStorage(str(directory)).lock(f"{INDEX_NAME}_WRITELOCK")
        if not self._lock.acquire():
            raise TseError(f"another process is writing to the index in {directory}")
        self.checkpoint = ""  # as given to the last commit
        self._parts: list[SegmentCommit] = []
        self._builder: SegmentBuilder | None = None
        self._outdated: list[int] = []  # keys still to be deleted from the parts
        try:
            self._open(fresh)
        except BaseException:
            self._lock.release()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, document: Document) -> None:
        """Replaces any page with the same URL."""
        self.add_packed(PackedDocument.of(document))

    def add_packed(self, document: PackedDocument) -> None:
        key = page_key(document.head.url)
        self._outdated.append(key)
        self._builder = self._builder or SegmentBuilder(self._directory)
        self._builder.add(key, document)
        if self._builder.is_full:
            self._flush()

    def delete(self, url: str) -> None:
        key = page_key(url)
        self._outdated.append(key)
        if self._builder:
            self._builder.delete(key)

    def expunge_deleted(self) -> None:
        """Rewrite each segment that has deleted or replaced pages. After `commit`, no file has their text."""
        self._flush()
        for number, part in enumerate(self._parts):
            if part.deleted:
                self._parts[number] = merge(self._directory, [part])
                self._parts[number].evict()

    def relink(self, source: LinkSource) -> None:
        """Replace the link signals of every page. This ends a crawl, so small segments are merged too."""
        self._flush()
        self._merge(settling=True)
        for number, part in enumerate(self._parts):
            self._parts[number] = replace(part, links=relinked(part, source))
            self._parts[number].evict()

    def commit(self, checkpoint: str = "") -> None:
        """Publish all changes at once, durably. `checkpoint` is the caller's note of how far it got."""
        self._flush()
        self._merge(settling=False)
        generation = max(generations(self._directory), default=-1) + 1
        manifest = Manifest(generation, checkpoint, tuple(part.entry for part in self._parts))
        sync_directory(self._directory)
        toc = with_manifest(table_of_contents(generation, self._parts), manifest)
        replace_durably(toc_path(self._directory, generation), toc)
        self.checkpoint = checkpoint
        self._remove_files_outside(manifest)

    def close(self) -> None:
        try:
            if self._builder:
                with suppress(OSError):  # its files are being dropped, perhaps because the disk is full
                    self._builder.close()
            self._builder, self._parts = None, []
            with suppress(TseError):
                self._remove_files_outside(read_manifest(self._directory))
        finally:
            if self._lock.locked:
                self._lock.release()
                self._lock.locked = False

    def _open(self, fresh: bool) -> None:
        try:
            if fresh:
                with suppress(DamagedIndexError):
                    read_manifest(self._directory)  # refuses a newer format
            else:
                manifest, self._parts = open_commit(self._directory, resident=False)
                self.checkpoint = manifest.checkpoint
        except MissingIndexError:
            if not fresh:
                self.commit()
            sync_directory(self._directory.parent)

    def _flush(self) -> None:
        outdated = np.array(self._outdated, "q")
        parts = [
            replace(part, deleted=tuple(sorted({*part.deleted, *pages.tolist()}))) if len(pages) else part
            for part in self._parts
            for pages in [part.segment.pages_with(outdated)]
        ]
        if self._builder:
            parts.append(self._builder.finish())
        self._parts = [part for part in parts if part.live_count]
        self._builder, self._outdated = None, []
        for part in parts:  # or else the writer's resident memory would grow with the index
            part.evict()

    def _merge(self, settling: bool) -> None:
        while chosen := next_merge(self._parts, settling):
            merged = merge(self._directory, chosen)
            merged.evict()
            self._parts = [*(part for part in self._parts if part not in chosen), merged]

    def _remove_files_outside(self, manifest: Manifest) -> None:
        needed = {toc_path(self._directory, manifest.generation).name}
        for entry in manifest.segments:
            needed |= {f"{entry.name}.pages", f"{entry.name}.text", entry.links}
        for path in self._directory.iterdir():
            if _INDEX_FILE.fullmatch(path.name) and path.name not in needed:
                path.unlink()
