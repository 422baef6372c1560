"""Reads the labels of a page's sections, which are their headings and their anchors."""

from typing import Final

from search.analysis.tokenizer import FIELD_END_BYTE
from search.executor.passages import COVERAGE, ROW_SIZE
from search.index.segment import Columns
from search.jit import Buffer, routine

FURTHER_SECTIONS: Final = 3
_LEAST_COVERAGE: Final = 0.4  # of a further section, as a share of the first one's
_PARENTHESIS, _PERCENT, _NEWLINE = b"(%\n"
_TO_LOWER: Final = 0x20
_HEX_DIGITS: Final = tuple(b"0123456789ABCDEF")
_NOT_IN_FRAGMENT: Final = tuple(b'"#%<>[\\]^`{|}')  # of the visible ASCII characters


@routine
def write_labels(
    columns: Columns, page: int, sections: Buffer, table: Buffer, labels: Buffer, at: int
) -> int:
    """Write the heading and the URL fragment of the first section, and of the further ones that a hit lists.

    Each ends with FIELD_END_BYTE. Returns the offset after them, which may be past the end of `labels`.
    """
    title, shown, count = _title(columns, page), 0, 0  # `shown` has a bit for each place in `sections`
    for place in range(len(sections)):
        heading, anchor = _label(columns, page, sections[place])
        if place:
            least = _LEAST_COVERAGE * table[ROW_SIZE * sections[0] + COVERAGE]
            is_left_out = table[ROW_SIZE * sections[place] + COVERAGE] < least
            is_left_out = is_left_out or len(anchor) == 0 or len(heading) == 0 or _are_equal(heading, title)
            for other in range(place):
                if shown >> other & 1:
                    is_left_out = is_left_out or _are_equal(anchor, _label(columns, page, sections[other])[1])
            if is_left_out:
                continue
        for i in range(len(heading)):
            at = _write(labels, at, heading[i] + 0)
        at = _write_fragment(labels, _write(labels, at, FIELD_END_BYTE), anchor)
        at, shown, count = _write(labels, at, FIELD_END_BYTE), shown | 1 << place, count + 1
        if count > FURTHER_SECTIONS:
            break
    return at


@routine
def _write_fragment(labels: Buffer, at: int, anchor: Buffer) -> int:
    for i in range(len(anchor)):
        byte = anchor[i] + 0
        if 0x20 < byte < 0x7F and byte not in _NOT_IN_FRAGMENT:
            at = _write(labels, at, byte)
        else:
            for escaped in (_PERCENT, _HEX_DIGITS[byte >> 4], _HEX_DIGITS[byte & 15]):
                at = _write(labels, at, escaped)
    return at


@routine
def _write(labels: Buffer, at: int, byte: int) -> int:
    if at < len(labels):
        labels[at] = byte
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


@routine
def _label(columns: Columns, page: int, section: int) -> tuple[Buffer, Buffer]:
    """A section's heading, and its anchor or, if it has none, the nearest one above it."""
    labels = columns.labels[columns.label_starts[page] : columns.label_starts[page + 1]]
    offsets = columns.label_offsets[columns.label_offset_starts[page] : columns.label_offset_starts[page + 1]]
    sections = len(offsets) // 2
    if section >= sections:
        return labels[0:0], labels[0:0]
    anchored, heading = section, sections + section
    while anchored and offsets[anchored] == offsets[section + 1]:
        anchored -= 1
    return labels[offsets[heading] : offsets[heading + 1]], labels[offsets[anchored] : offsets[anchored + 1]]


@routine
def may_be_named(columns: Columns, page: int, section: int, ending: Buffer, most_pieces: int) -> bool:
    """Whether a section's anchor or heading has few enough pieces, and the last one has the `ending`.

    This rules out most sections, so that snippets/section_names.py reads few labels.
    """
    heading, anchor = _label(columns, page, section)
    return _ends_with(anchor, ending, most_pieces) or _ends_with(heading, ending, most_pieces)


@routine
def _ends_with(label: Buffer, ending: Buffer, most_pieces: int) -> bool:
    """The parameters of a function do not count. A label whose end is not ASCII always passes."""
    pieces = end = 0
    for at in range(len(label)):
        byte = label[at] + 0
        if byte == _PARENTHESIS and len(ending):
            break
        if 0x61 <= byte | _TO_LOWER <= 0x7A or 0x30 <= byte <= 0x39 or byte >= 0x80:
            pieces, end = pieces + (end < at or not end), at + 1
    if end and label[end - 1] >= 0x80:
        return True
    if pieces > most_pieces or end < len(ending):
        return False
    for at in range(len(ending)):  # noqa: SIM110 (kernels have no generators)
        if label[end - len(ending) + at] | _TO_LOWER != ending[at]:
            return False
    return True
