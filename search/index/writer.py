"""Adds, replaces and deletes pages, and commits the result."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from whoosh.filedb.filestore import FileStorage
from whoosh.util.filelock import try_for

from search.common.files import replace_durably, sync_directory
from search.document import Document
from search.errors import DamagedIndexError, MissingIndexError, TseError
from search.index.codec import table_of_contents
from search.index.commit import OlderIndexError, SegmentCommit, open_commit
from search.index.locations import page_key
from search.index.manifest import FORMAT, INDEX_NAME, Manifest, next_toc, read_manifest, with_manifest
from search.index.migrations import convert_segment
from search.index.writing.anchors_writer import is_linked, relinked
from search.index.writing.compression_policy import arrays_to_compress
from search.index.writing.link_table import LinkSource
from search.index.writing.merge_policy import next_merge
from search.index.writing.merger import merge
from search.index.writing.segment_writer import SegmentBuilder

_LOCK_WAIT = 1.0  # seconds; enough for a process that has just migrated the index to let go
_INDEX_FILE = re.compile(rf"{INDEX_NAME}_[0-9a-z]+\..+|\.?_{INDEX_NAME}_[0-9]+\.toc.*")


class IndexWriter:
    """Holds Whoosh's write lock from construction to `close`. Use it from one thread at a time.

    Searches see nothing until `commit`, and closing drops what was not committed. With `fresh`, the first
    commit replaces whatever index is there, even a damaged one. Without it, an older index is migrated.
    """

    def __init__(self, directory: Path, *, fresh: bool = False) -> None:
        self._directory = directory
        directory.mkdir(parents=True, exist_ok=True)
        self.checkpoint = ""  # as given to the last commit
        self._segments: list[SegmentCommit] = []
        self._builder: SegmentBuilder | None = None
        self._outdated: list[int] = []  # keys still to be deleted from the segments
        with ExitStack() as self._resources, _migration_lock(directory):
            lock = FileStorage(str(directory)).lock(f"{INDEX_NAME}_WRITELOCK")
            if not try_for(lock.acquire, _LOCK_WAIT, delay=0.01):
                raise TseError(f"another process is writing to the index in {directory}")
            self._resources.callback(lock.release)
            self._resources.callback(self._remove_unused_files)
            self._open(fresh)
            self._resources = self._resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def page_count(self) -> int:
        """As of the last commit, relinking or full segment."""
        return sum(committed.live_count for committed in self._segments)

    def add(self, document: Document) -> None:
        """Add a page, replacing any with the same URL."""
        key = page_key(document.url)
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
        for committed in [each for each in self._segments if each.deleted]:
            self._replace_by_merge([committed])

    def relink(self, source: LinkSource) -> None:
        """Replace the link signals of every page. This ends a crawl, so small segments are merged too."""
        self._flush()
        self._merge(settling=True)
        compressed = arrays_to_compress(self._segments)
        for number, committed in enumerate(self._segments):
            self._segments[number] = replace(committed, links=relinked(committed, source, compressed))
            self._segments[number].evict()

    def link_new_pages(self, source_for: Callable[[list[str]], LinkSource]) -> None:
        """As `relink`, but only for the anchors of the segments that have none yet.

        `source_for` is given the URLs of their pages. All PageRanks stay as they are.
        """
        self._flush()
        new = {number: each for number, each in enumerate(self._segments) if not is_linked(each)}
        if new:
            pages = (
                (each.segment, page) for each in new.values() for page in np.flatnonzero(each.live()).tolist()
            )
            source = source_for([segment.doc_meta(page)[0] for segment, page in pages])
            for number, committed in new.items():
                links = relinked(committed, source, arrays_to_compress(self._segments), keeps_ranks=True)
                self._segments[number] = replace(committed, links=links)
        self._merge(settling=True)

    def commit(self, checkpoint: str = "") -> None:
        """Publish all changes atomically and durably. `checkpoint` is stored for the caller."""
        self._flush()
        self._merge(settling=False)
        generation, path = next_toc(self._directory)
        manifest = Manifest(path.name, checkpoint, tuple(committed.entry for committed in self._segments))
        sync_directory(self._directory)
        replace_durably(path, with_manifest(table_of_contents(generation, self._segments), manifest))
        self.checkpoint = checkpoint
        self._remove_files_outside(manifest)

    def close(self) -> None:
        with self._resources, self._builder or nullcontext():
            self._builder, self._segments = None, []

    def _open(self, fresh: bool) -> None:
        try:
            if fresh:
                with suppress(DamagedIndexError):
                    read_manifest(self._directory)  # refuses a newer format
            else:
                manifest, self._segments = open_commit(self._directory, resident=False)
                self.checkpoint = manifest.checkpoint
        except OlderIndexError:
            self._migrate(read_manifest(self._directory))
        except MissingIndexError:
            if not fresh:
                self.commit()
            sync_directory(self._directory.parent)

    def _migrate(self, manifest: Manifest) -> None:
        """Convert an older index. The old files stay whole until one commit replaces them all."""
        self._remove_files_outside(manifest)  # those of an attempt that was killed
        for entry in manifest.segments:
            converted = convert_segment(
                self._directory, manifest.version, entry, self._directory, self._segments
            )
            self._segments.append(converted)
            self._segments[-1].evict()
        self.commit(manifest.checkpoint)

    def _flush(self) -> None:
        outdated = np.array(self._outdated, "q")
        segments = [committed.without(outdated) for committed in self._segments]
        if self._builder:
            segments.append(self._builder.finish(self._segments))
        self._segments = [committed for committed in segments if committed.live_count]
        self._builder, self._outdated = None, []
        for committed in segments:  # or else the writer's resident memory would grow with the index
            committed.evict()

    def _merge(self, settling: bool) -> None:
        while chosen := next_merge(self._segments, settling):
            self._replace_by_merge(chosen)

    def _replace_by_merge(self, chosen: list[SegmentCommit]) -> None:
        others = [each for each in self._segments if each not in chosen]
        self._segments = [*others, merge(self._directory, chosen, others)]
        self._segments[-1].evict()

    def _remove_unused_files(self) -> None:
        with suppress(TseError):
            self._remove_files_outside(read_manifest(self._directory))

    def _remove_files_outside(self, manifest: Manifest) -> None:
        """Delete unused files. Tables of contents go first, so that none is left without its segments."""
        links_of = {entry.name: entry.links for entry in manifest.segments}
        for path in sorted(self._directory.iterdir(), reverse=True):
            links = links_of.get(path.name.partition(".")[0])
            is_used = path.name in (manifest.toc_name, links) or (links and path.suffix != ".links")
            if _INDEX_FILE.fullmatch(path.name) and not is_used:
                path.unlink()


@contextmanager
def _migration_lock(directory: Path) -> Iterator[None]:
    """If the index has an older format, wait for any process that is migrating it, and hold off others."""
    with ExitStack() as held:
        with suppress(TseError, FileNotFoundError):
            if read_manifest(directory).version < FORMAT:
                lock = FileStorage(str(directory)).lock(f"{INDEX_NAME}_MIGRATIONLOCK")
                lock.acquire(blocking=True)
                held.callback(lock.release)
        yield
