"""Reads a page's stored fields, or only the part that a snippet needs.

A page's record is `body FF description FF keywords FF alt text FF others` (see stored_fields.py). It is cut
into pieces of PIECE_BYTES, and each is one Zstandard frame, with a checksum and the segment's dictionary:

    the last anchor above FE anchor FE anchor … FF heading FF piece

The anchors are those of the sections that the piece overlaps, and the heading is that of the first of them.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Final

from search.index.stored_fields import ENTRY_END, FIELD_END, HEADING_END, StoredFields
from search.jit import Buffer

PIECE_BYTES: Final = 4096


def frames_of(stored: StoredFields) -> Iterator[tuple[int, bytes]]:
    """Each frame before compression, with the number of its first section."""
    body = stored.body
    record = FIELD_END.join((body, *stored[:4]))
    anchors = stored.anchors.split(ENTRY_END)
    above = heading = b""
    first = 0
    for start in range(0, len(record), PIECE_BYTES):
        end = start + PIECE_BYTES
        last = first + body.count(ENTRY_END, start, end)
        listed = ENTRY_END.join([above, *anchors[first : last + 1]])
        yield first, FIELD_END.join((listed, heading, record[start:end]))
        if end < len(record) and (last > first or not start):
            opening = body.rfind(ENTRY_END, start, end) + 1
            heading = body[opening : body.find(HEADING_END, opening)]
            above, first = next(filter(None, reversed(anchors[first:last])), above), last


class PageText:
    """Each frame is decompressed at most once. `sections` has the number of the first section of each."""

    __slots__ = ("_first_frame", "_frames", "_labels", "_read_frame", "_sections", "body_size")

    def __init__(
        self, read_frame: Callable[[int], bytes], first_frame: int, sections: Buffer, body_size: int
    ) -> None:
        self._read_frame, self._first_frame, self._sections = read_frame, first_frame, sections
        self._frames: dict[int, list[bytes]] = {}
        self._labels: dict[int, tuple[str, str]] = {}
        self.body_size = body_size

    def body(self, start: int, end: int) -> bytes:
        return self._record(start, min(end, self.body_size))

    def description(self, most_bytes: int) -> bytes:
        start = self.body_size + 1
        end = min(start + most_bytes, len(self._sections) * PIECE_BYTES)
        return self._record(start, end).partition(FIELD_END)[0]

    def label(self, section: int) -> tuple[str, str]:
        """A section's heading, and its anchor or, if it has none, the nearest one above it."""
        if known := self._labels.get(section):
            return known
        number = max(bisect_right(self._sections, section) - 1, 0)
        anchors, heading, piece = self._frame(number)
        later = section - self._sections[number]
        if later or not number:
            heading = piece.split(ENTRY_END, later + 1)[later].partition(HEADING_END)[0]
        anchor = next(filter(None, anchors.split(ENTRY_END, later + 2)[later + 1 :: -1]), b"")
        return self._labels.setdefault(section, (heading.decode(), anchor.decode()))

    def anchors(self) -> list[bytes]:
        """Each section's own anchor."""
        anchors = self._frame(0)[0].split(ENTRY_END)[1:]
        for number in range(1, len(self._sections)):
            anchors += self._frame(number)[0].split(ENTRY_END)[2:]
        return anchors

    def stored_fields(self) -> StoredFields:
        record = b"".join([self._frame(number)[2] for number in range(len(self._sections))])
        body, description, keywords, alt_text, others = record.split(FIELD_END)
        return StoredFields(description, keywords, alt_text, others, ENTRY_END.join(self.anchors()), body)

    def _record(self, start: int, end: int) -> bytes:
        number, offset = divmod(start, PIECE_BYTES)
        text = self._frame(number)[2][offset : offset + end - start]
        for later in range(number + 1, (end - 1) // PIECE_BYTES + 1):
            text += self._frame(later)[2][: end - later * PIECE_BYTES]
        return text

    def _frame(self, number: int) -> list[bytes]:
        if number not in self._frames:
            self._frames[number] = self._read_frame(self._first_frame + number).split(FIELD_END, 2)
        return self._frames[number]
