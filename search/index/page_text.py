"""Reads a page's stored fields, or only the part that a snippet needs.

The page's record is `body FF description FF keywords FF alt text FF others` (see stored_fields.py). Each
PIECE_BYTES of it are one Zstandard frame of the text file, with a checksum and the segment's dictionary.
Its labels, which are its anchors and then its headings, are in a column, since a hit may show several.
"""

from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise
from typing import Final

from search.index.stored_fields import FIELD_END, StoredFields
from search.jit import Buffer

PIECE_BYTES: Final = 4096


def frames_of(stored: StoredFields) -> list[bytes]:
    """The frames before compression."""
    record = FIELD_END.join((stored.body, *stored[:4]))
    return [record[start : start + PIECE_BYTES] for start in range(0, len(record), PIECE_BYTES)]


def read_record(read_frame: Callable[[int], bytes], frames: range, start: int, end: int) -> bytes:
    """Some bytes of a page's body, and of the fields after it."""
    piece, offset = start // PIECE_BYTES, start % PIECE_BYTES
    text = read_frame(frames[piece])[offset : offset + end - start]
    while len(text) < end - start and (piece := piece + 1) < len(frames):
        text += read_frame(frames[piece])[: end - start - len(text)]
    return text


class PageText:
    __slots__ = ("_frames", "_labels", "_offsets", "_read_frame", "body_size", "sections")

    def __init__(
        self,
        read_frame: Callable[[int], bytes],
        frames: range,
        body_size: int,
        labels: Buffer,
        offsets: Buffer,
    ) -> None:
        """`offsets` has the start of each label in `labels`, and then the end of the last."""
        self._read_frame, self._frames, self._labels, self._offsets = read_frame, frames, labels, offsets
        self.body_size, self.sections = body_size, len(offsets) // 2

    def description(self, most_bytes: int) -> bytes:
        start = self.body_size + 1
        return read_record(self._read_frame, self._frames, start, start + most_bytes).partition(FIELD_END)[0]

    def label(self, section: int) -> tuple[str, str]:
        """A section's heading, and its anchor or, if it has none, the nearest one above it."""
        labels, offsets, heading = self._labels, self._offsets, self.sections + section
        start, end = offsets[section], offsets[section + 1]
        if start == end > 0:
            start = offsets[bisect_left(offsets, end) - 1]
        return str(labels[offsets[heading] : offsets[heading + 1]], "utf-8"), str(labels[start:end], "utf-8")

    def labels(self) -> tuple[list[bytes], list[bytes]]:
        """Each section's own anchor, and its heading."""
        joined = bytes(self._labels)
        labels = [joined[start:end] for start, end in pairwise(self._offsets)]
        return labels[: self.sections], labels[self.sections :]

    def stored_fields(self) -> StoredFields:
        record = b"".join(map(self._read_frame, self._frames))
        body, description, keywords, alt_text, others = record.split(FIELD_END)
        return StoredFields(description, keywords, alt_text, others, body, *self.labels())
