"""Reads the labels of a page's sections, which are their headings and their anchors."""

from typing import Final

from search.analysis.tokenizer import FIELD_END_BYTE
from search.executor.passages import COVERAGE, ROW_SIZE
from search.index.columns import Columns, label_of
from search.jit import Buffer, routine

FURTHER_SECTIONS: Final = 3
_LEAST_COVERAGE: Final = 0.4  # of a further section, as a share of the first one's
_PERCENT, _NEWLINE = b"%\n"
_HEX_DIGITS: Final = tuple(b"0123456789ABCDEF")
_NOT_IN_FRAGMENT: Final = tuple(b'"#%<>[\\]^`{|}')  # of the visible ASCII characters


@routine
def write_labels(
    columns: Columns, page: int, sections: Buffer, table: Buffer, labels: Buffer, at: int
) -> tuple[int, int]:
    """Write the heading and the URL fragment of the first section, and of the further ones that a hit lists.

    Each ends with FIELD_END_BYTE. Returns the number of sections written, and the offset after them, which
    may be past the end of `labels`.
    """
    title, shown, count = _title(columns, page), 0, 0  # `shown` has a bit for each place in `sections`
    for place in range(len(sections)):
        heading, anchor = label_of(columns, page, sections[place])
        if place:
            least = _LEAST_COVERAGE * table[ROW_SIZE * sections[0] + COVERAGE]
            is_left_out = table[ROW_SIZE * sections[place] + COVERAGE] < least
            is_left_out = is_left_out or len(anchor) == 0 or len(heading) == 0 or _are_equal(heading, title)
            for other in range(place):
                if shown >> other & 1:
                    is_left_out = is_left_out or _are_equal(
                        anchor, label_of(columns, page, sections[other])[1]
                    )
            if is_left_out:
                continue
        for i in range(len(heading)):
            at = write_byte(labels, at, heading[i] + 0)
        at = _write_fragment(labels, write_byte(labels, at, FIELD_END_BYTE), anchor)
        at, shown, count = write_byte(labels, at, FIELD_END_BYTE), shown | 1 << place, count + 1
        if count > FURTHER_SECTIONS:
            break
    return count, at


@routine
def _write_fragment(labels: Buffer, at: int, anchor: Buffer) -> int:
    for i in range(len(anchor)):
        byte = anchor[i] + 0
        if 0x20 < byte < 0x7F and byte not in _NOT_IN_FRAGMENT:
            at = write_byte(labels, at, byte)
        else:
            for escaped in (_PERCENT, _HEX_DIGITS[byte >> 4], _HEX_DIGITS[byte & 15]):
                at = write_byte(labels, at, escaped)
    return at


@routine
def write_byte(room: Buffer, at: int, byte: int) -> int:
    """Write a byte if it fits, and return the next offset."""
    if at < len(room):
        room[at] = byte
    return at + 1


@routine
def _are_equal(one: Buffer, other: Buffer) -> bool:
    same = 0
    while len(one) == len(other) > same and one[same] == other[same]:
        same += 1
    return len(one) == len(other) == same


@routine
def _title(columns: Columns, page: int) -> Buffer:
    at, end = columns.doc_meta_starts[page] + 0, columns.doc_meta_starts[page + 1] + 0
    while at < end and columns.doc_meta[at] != _NEWLINE:
        at += 1
    return columns.doc_meta[at + 1 : end]
