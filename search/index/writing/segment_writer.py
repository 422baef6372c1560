"""Writes the files of a segment."""

import os
from array import array
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from hashlib import shake_128
from pathlib import Path
from typing import Self

import numpy as np

from search.analysis.stemming import stemmer_for
from search.analysis.tokens import utf8
from search.document import Document
from search.index.arrayfile import Array, offsets_from, write_arrays
from search.index.columns import SKETCH_BYTES, Columns
from search.index.commit import SegmentCommit
from search.index.fields import BODY, EXACT, NO_VALUE, NUMBERS, TEXT_FIELDS, Page
from search.index.locations import site_and_path
from search.index.manifest import INDEX_NAME
from search.index.packed import pack
from search.index.page_text import frames_of
from search.index.postings import MAX_PAGES, Postings
from search.index.segment import Segment, vectors_path
from search.index.stored_fields import FIELD_END, StoredFields
from search.index.writing.anchors_writer import UNLINKED, write_links
from search.index.writing.compression_policy import arrays_to_compress
from search.index.writing.inverter import BATCH_BYTES, Inverter
from search.index.writing.labels_writer import LabelsWriter
from search.index.writing.memory import release_freed_memory
from search.index.writing.offsets_minhash import BodyScan, scan_bodies
from search.index.writing.spill import Spill
from search.index.writing.text_writer import TextWriter
from search.index.writing.vectors_writer import VectorsWriter

MAX_WEIGHT = 400 << 20  # see Inverter.weight

_TEXTS = [row.text for row in TEXT_FIELDS if row.text]


def new_segment_name() -> str:
    return f"{INDEX_NAME}_{os.urandom(8).hex()}"


def write_segment(
    directory: Path, name: str, postings: Postings, columns: Columns, compressed: Collection[str]
) -> None:
    write_arrays(directory / f"{name}.pages", postings._asdict() | columns._asdict(), compressed)


def _inherited_ranks(segment: Segment, earlier: Iterable[SegmentCommit]) -> Array:
    pageranks = np.ones(segment.page_count, "f")
    for committed in earlier:
        pages = committed.segment.pages_with(segment.columns.keys)
        pages = pages[committed.live()[pages]]
        pageranks[segment.pages_with(committed.segment.columns.keys[pages])] = committed.links.pageranks[
            pages
        ]
    return pageranks


class SegmentBuilder:
    """Builds one segment from the pages that are added, until it is full or finished."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._name = new_segment_name()
        self._files = ExitStack()
        self._text = self._files.enter_context(closing(TextWriter(directory / f"{self._name}.text")))
        self._inverter = self._files.enter_context(closing(Inverter(directory, range(len(_TEXTS)), EXACT)))
        self._scans = self._files.enter_context(closing(Spill(directory)))
        self._vectors = VectorsWriter()
        self._live: dict[int, int] = {}  # key -> page
        self._rows = array("q")  # for each page: its key, the sizes that `add` lists, and its NUMBERS
        self._doc_meta, self._labels = bytearray(), LabelsWriter()
        self._page_count = 0
        self._version_groups: dict[int, str] = {}  # by page
        self._texts: list[bytes] = []  # this and the next hold the current batch
        self._stemmers: list[str] = []
        self._batch_bytes = 0
        self.is_full = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # its files are being dropped, perhaps because the disk is full
            self._files.close()

    def add(self, key: int, document: Document) -> None:
        page = Page(document, StoredFields.of(document), *site_and_path(document.url))
        doc_meta = utf8(document.url.replace("\n", " ") + "\n" + document.title)
        numbers = [NO_VALUE if (value := row.value(page)) is None else value for row in NUMBERS]
        self._text.add(frames_of(page.stored))
        labels = page.stored.anchors + page.stored.headings
        self._labels.add(labels)
        self._rows.extend([key, len(doc_meta), len(page.stored.body), len(labels), *numbers])
        self._doc_meta += doc_meta
        self._vectors.add(page)
        self._live[key] = self._page_count
        if document.version_group:
            self._version_groups[self._page_count] = document.version_group
        self._page_count += 1
        self._texts.append(FIELD_END.join([*(text(page) for text in _TEXTS), b""]))
        self._stemmers.append(stemmer_for(document.language))
        self._batch_bytes += len(self._texts[-1])
        if self._batch_bytes >= BATCH_BYTES or self._page_count == MAX_PAGES:
            self._end_batch()

    def delete(self, key: int) -> None:
        self._live.pop(key, None)

    def finish(self, earlier: Sequence[SegmentCommit]) -> SegmentCommit:
        """A page that replaces a live one of the `earlier` segments takes over its PageRank."""
        self._end_batch()
        labels = self._labels.finish()
        self._vectors.finish(vectors_path(self._directory, self._name))
        with ThreadPoolExecutor(1) as thread:  # Zstandard and the kernels all release the GIL
            text_columns = thread.submit(self._text.finish)
            postings = self._inverter.finish()
        columns, compressed = (
            self._columns(labels | text_columns.result()),
            arrays_to_compress(earlier, postings),
        )
        write_segment(self._directory, self._name, postings, columns, compressed)
        del postings, columns
        self._files.close()
        release_freed_memory()
        segment = Segment(self._directory, self._name)
        pageranks = _inherited_ranks(segment, earlier)
        links = write_links(segment, Postings.empty(segment.page_count), pageranks, UNLINKED, compressed)
        deleted = sorted({*range(segment.page_count)} - {*self._live.values()})
        return SegmentCommit(segment, links, tuple(deleted))

    def _end_batch(self) -> None:
        text, spans = self._inverter.add(self._texts, self._stemmers)
        self._scans.append(*scan_bodies(text, spans, len(self._texts), BODY, len(_TEXTS)))
        self._texts, self._stemmers, self._batch_bytes = [], [], 0
        self.is_full = self._page_count == MAX_PAGES or self._inverter.weight >= MAX_WEIGHT

    def _columns(self, other_columns: dict[str, Array]) -> Columns:
        rows = np.reshape(self._rows, (self._page_count, -1))
        keys, doc_meta_sizes, body_sizes, label_counts, *numbers = rows.T
        scanned = BodyScan(*map(np.concatenate, zip(*self._scans, strict=True)))
        sketches = scanned.sketches.astype("B")
        for page, group in self._version_groups.items():  # versions collapse, however much they differ
            sketch = shake_128(utf8(group)).digest(SKETCH_BYTES)
            sketches[page * SKETCH_BYTES : (page + 1) * SKETCH_BYTES] = np.frombuffer(sketch, "B")
        return Columns(
            keys=keys,
            numbers=np.concatenate(numbers),
            sketches=sketches,
            doc_meta_starts=offsets_from(doc_meta_sizes),
            doc_meta=np.frombuffer(self._doc_meta, "B"),
            word_offset_starts=offsets_from(scanned.word_offset_counts),
            word_offsets=pack(scanned.word_offsets),
            break_starts=offsets_from(scanned.break_counts),
            breaks=scanned.breaks.astype("i"),
            label_id_starts=offsets_from(label_counts),
            body_sizes=body_sizes.astype("i"),
            **other_columns,
        )
