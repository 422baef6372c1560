"""A segment: up to MAX_PAGES pages in four files that never change.

NAME.pages             postings, and columns
NAME.text              the pages' stored fields, as compressed frames (see page_text.py)
NAME.vectors           each page's meaning, by the static model
NAME.DIGEST.ID.links   postings of inbound link text, and PageRank; link analysis replaces only this file
"""

import os
import threading
import weakref
from functools import cached_property
from pathlib import Path

import numpy as np
from zstandard import ZstdCompressionDict, ZstdDecompressor, ZstdError

from search.common.files import read_at
from search.document import Document
from search.embedding.static_model import DIMENSIONS
from search.index import postings as postings_format
from search.index.arrayfile import Array, are_offsets, damaged, read_arrays
from search.index.columns import COLUMN_TYPES, Columns, are_safe, labels_of
from search.index.fields import NUMBERS
from search.index.page_text import PIECE_BYTES, stored_fields_of
from search.index.postings import MAX_PAGES, Postings, for_kernels, is_safe
from search.index.stored_fields import StoredFields
from search.index.vectors import Vectors


class _Decompressor(threading.local):
    def __init__(self, dictionary: Array) -> None:
        self.decompress = ZstdDecompressor(ZstdCompressionDict(dictionary.tobytes())).decompress


def vectors_path(directory: Path, name: str) -> Path:
    return directory / f"{name}.vectors"


class LinksFile:
    def __init__(self, path: Path, page_count: int, copy: bool = False) -> None:
        self.path = path
        arrays = read_arrays(path, {**postings_format.TYPES, "pageranks": "f"}, copy)
        self.pageranks = arrays.pop("pageranks")
        self.postings = Postings(**arrays)
        sound = len(self.pageranks) == page_count and np.isfinite(self.pageranks).all()
        if not (sound and self.pageranks.min() >= 0 and is_safe(self.postings, page_count)):
            raise damaged(path, "is inconsistent")
        self.kernel_postings = for_kernels(self.postings)


class Segment:
    """An open segment. Opening verifies all that kernels read; stored fields are verified when read."""

    def __init__(self, directory: Path, name: str, copy: bool = False) -> None:
        self.name = name
        self.path = directory / f"{name}.pages"
        self.text_path = directory / f"{name}.text"
        arrays = read_arrays(self.path, postings_format.TYPES | COLUMN_TYPES, copy)
        self.postings = Postings(*(arrays[name] for name in Postings._fields))
        self.columns = Columns(*(arrays[name] for name in Columns._fields))
        self._text = self.text_path.open("rb", buffering=0)  # one read is faster than a mapping
        weakref.finalize(self, self._text.close)
        self.page_count = len(self.columns.keys)
        self.vectors = Vectors.read(vectors_path(directory, name), copy)
        if not self._is_consistent():
            raise damaged(self.path, "is inconsistent")
        frames = len(self.columns.frame_starts) - 1
        if not are_offsets(self.columns.frame_starts, frames, os.fstat(self._text.fileno()).st_size):
            raise damaged(self.text_path, "has the wrong size")
        try:
            self._decompressor = _Decompressor(self.columns.dictionary)
        except ZstdError as error:
            raise damaged(self.path, "is inconsistent") from error
        self.kernel_postings = for_kernels(self.postings)
        self.numbers = self.columns.numbers.reshape(len(NUMBERS), -1)
        self.kernel_columns = Columns(*(array.data for array in self.columns))  # faster for one value

    def _is_consistent(self) -> bool:
        count = self.page_count
        return bool(
            0 < count <= MAX_PAGES
            and are_safe(self.columns)
            and is_safe(self.postings, count)
            and self.vectors.levels.shape == (count, DIMENSIONS // 2)
        )

    def doc_meta(self, page: int) -> list[str]:
        """The page's URL and title."""
        starts, doc_meta = self.kernel_columns.doc_meta_starts, self.kernel_columns.doc_meta
        encoded: bytes = doc_meta[starts[page] : starts[page + 1]].tobytes()
        lines = encoded.decode("utf-8", "replace").split("\n", 1)
        if len(lines) < 2:
            raise damaged(self.path, "is inconsistent")
        return lines

    def frames(self, page: int) -> range:
        return range(self.kernel_columns.first_frames[page], self.kernel_columns.first_frames[page + 1])

    def frame(self, number: int) -> bytes:
        """Read and decompress a frame. This works even after a later commit has deleted the file."""
        starts = self.kernel_columns.frame_starts
        try:
            packed = read_at(self._text, starts[number], starts[number + 1] - starts[number])
            return self._decompressor.decompress(packed)
        except (ZstdError, MemoryError) as error:
            raise damaged(self.text_path, "fails its checksum") from error

    def record(self, page: int, start: int, end: int) -> bytes:
        """Some bytes of the page's record, which page_text.py describes."""
        first_frames, offset = self.kernel_columns.first_frames, start % PIECE_BYTES
        number, text = first_frames[page] + start // PIECE_BYTES, b""
        while len(text) < offset + end - start and start >= 0 and number < first_frames[page + 1]:
            text, number = text + self.frame(number), number + 1
        return text[offset : offset + end - start]

    def stored_fields(self, page: int) -> StoredFields:
        try:
            return stored_fields_of(map(self.frame, self.frames(page)), labels_of(self.kernel_columns, page))
        except ValueError as error:
            raise damaged(self.text_path, "is inconsistent") from error

    def document(self, page: int) -> Document:
        try:
            return self.stored_fields(page).document(*self.doc_meta(page))
        except (ValueError, TypeError) as error:
            raise damaged(self.text_path, "is inconsistent") from error

    @cached_property
    def _key_order(self) -> Array:
        return np.argsort(self.columns.keys, kind="stable")

    def pages_with(self, keys: Array) -> Array:
        """Look up pages by key. Unknown keys are skipped, and a repeated key gives the page added last."""
        places = np.searchsorted(self.columns.keys, keys, side="right", sorter=self._key_order) - 1
        pages: Array = self._key_order[places]
        return pages[self.columns.keys[pages] == keys]  # type: ignore[no-any-return]
