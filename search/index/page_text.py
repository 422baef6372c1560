"""Reads a page's stored fields, or only the part that a snippet needs.

A page is some Zstandard frames, each with a checksum and the segment's dictionary (see stored_fields.py):

    anchors FF headings                                       one frame for each _SECTIONS sections
    body FF description FF keywords FF alt text FF others     cut into frames of PIECE_BYTES
"""

from collections.abc import Callable
from typing import Final

from search.index.stored_fields import ENTRY_END, FIELD_END, StoredFields

PIECE_BYTES: Final = 4096
_SECTIONS: Final = 64

Labels = tuple[list[bytes], list[bytes]]  # the anchors and the headings of some sections


def frames_of(stored: StoredFields) -> list[bytes]:
    """The frames before compression."""
    frames = []
    for first in range(0, len(stored.anchors), _SECTIONS):
        anchors, headings = (
            stored.anchors[first : first + _SECTIONS],
            stored.headings[first : first + _SECTIONS],
        )
        frames.append(ENTRY_END.join(anchors) + FIELD_END + ENTRY_END.join(headings))
    record = FIELD_END.join((stored.body, *stored[:4]))
    return frames + [record[start : start + PIECE_BYTES] for start in range(0, len(record), PIECE_BYTES)]


class PageText:
    __slots__ = ("_end", "_first", "_first_piece", "_labels", "_read_frame", "body_size")

    def __init__(
        self, read_frame: Callable[[int], bytes], first: int, end: int, sections: int, body_size: int
    ) -> None:
        """The page's frames are those from `first` to `end`."""
        self._read_frame, self._first, self._end = read_frame, first, end
        self._first_piece = first - -sections // _SECTIONS
        self._labels: dict[int, Labels] = {}
        self.body_size = body_size

    def record(self, start: int, end: int) -> bytes:
        """Some bytes of the body, and of the fields after it."""
        frame, offset = self._first_piece + start // PIECE_BYTES, start % PIECE_BYTES
        text = self._read_frame(frame)[offset : offset + end - start]
        while len(text) < end - start and (frame := frame + 1) < self._end:
            text += self._read_frame(frame)[: end - start - len(text)]
        return text

    def description(self, most_bytes: int) -> bytes:
        return self.record(self.body_size + 1, self.body_size + 1 + most_bytes).partition(FIELD_END)[0]

    def label(self, section: int) -> tuple[str, str]:
        """A section's heading, and its anchor or, if it has none, the nearest one above it."""
        number, place = divmod(section, _SECTIONS)
        anchors, headings = self._labels.get(number) or self._read_labels(number)
        anchor = anchors[place] or next(filter(None, anchors[place::-1]), b"")
        while number and not anchor:
            number -= 1
            anchor = next(filter(None, reversed(self._read_labels(number)[0])), b"")
        return headings[place].decode(), anchor.decode()

    def labels(self) -> Labels:
        """Each section's own anchor, and its heading."""
        anchors, headings = [], []
        for some in map(self._read_labels, range(self._first_piece - self._first)):
            anchors += some[0]
            headings += some[1]
        return anchors, headings

    def stored_fields(self) -> StoredFields:
        record = b"".join(map(self._read_frame, range(self._first_piece, self._end)))
        body, description, keywords, alt_text, others = record.split(FIELD_END)
        return StoredFields(description, keywords, alt_text, others, body, *self.labels())

    def _read_labels(self, number: int) -> Labels:
        if number not in self._labels:
            anchors, headings = self._read_frame(self._first + number).split(FIELD_END)
            self._labels[number] = anchors.split(ENTRY_END), headings.split(ENTRY_END)
        return self._labels[number]
