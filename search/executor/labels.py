"""Rules out the sections that a query cannot name, so that snippets/section_names.py reads few labels."""

from typing import Final

from search.index.segment import Columns
from search.jit import Buffer, routine

_PARENTHESIS: Final = ord("(")
_TO_LOWER: Final = 0x20


@routine
def may_be_named(columns: Columns, page: int, section: int, ending: Buffer, most_pieces: int) -> bool:
    """Whether a section's anchor or heading has few enough pieces, and the last one has the `ending`."""
    labels = columns.labels[columns.label_starts[page] : columns.label_starts[page + 1]]
    offsets = columns.label_offsets[columns.label_offset_starts[page] : columns.label_offset_starts[page + 1]]
    sections = len(offsets) // 2
    if section >= sections:
        return False
    anchored = section
    while anchored and offsets[anchored] == offsets[section + 1]:  # it links to the nearest anchor above
        anchored -= 1
    for at in (anchored, sections + section):
        if _ends_with(labels[offsets[at] : offsets[at + 1]], ending, most_pieces):
            return True
    return False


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
