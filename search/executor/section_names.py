"""Finds the section whose id or heading is the name that a query gives.

Names are compared from their ends, piece by piece, where a piece is a run of letters and digits. So
`Path.read_text` names the ids pathlib.Path.read_text, read_text(int) and method.read_text.
"""

import re
from typing import Final, NamedTuple

from search.executor.passages import ROW_SIZE, SCORE
from search.index.columns import Columns, label_of, section_count
from search.jit import Buffer, routine

NO_SECTION: Final = -1

_LEAST_SCORE: Final = 0.5  # of a section that plain words name, as a share of the best score
_SPACE, _PARENTHESIS = b" ("
_AS_PIECES = bytes(byte if byte >= 0x80 or chr(byte).isalnum() else _SPACE for byte in range(256))
_QUALIFIER = re.compile(r"(?s).*(?:\.|::)")

# A label's likeness to the name is the sum of these, from the least telling to the most. Zero is unlike.
_SAME_CASE: Final = 1
_PER_OTHER_PIECE: Final = 2  # is subtracted
_PER_SHARED_PIECE: Final = 1 << 32
_ENDS_WITH_NAME: Final = 1 << 52


class SectionName(NamedTuple):
    """A query, read as the name of a section."""

    typed: Buffer
    lower: Buffer  # its pieces, with one space between them
    upper: Buffer  # the same, byte for byte, in capitals
    pieces: int
    is_identifier: bool
    member_size: int  # the bytes of `typed` after what qualifies it
    member_pieces: int


def section_name(name: str) -> tuple[bytes, bytes, bytes, int, bool, int, int]:
    """The fields of a SectionName, as a plain tuple, which is faster to pass to a kernel."""
    pieces = _pieces(name)
    lower, is_identifier = b" ".join(pieces), len(pieces) > 1 and " " not in name
    upper = lower.upper() if lower.isascii() else b"".join(map(_capital, lower.decode()))
    member = _QUALIFIER.sub("", name) if is_identifier else name
    return name.encode(), lower, upper, len(pieces), is_identifier, len(member.encode()), len(_pieces(member))


def _pieces(name: str) -> list[bytes]:
    return name.lower().encode().translate(_AS_PIECES).split()


def _capital(letter: str) -> bytes:
    own, capital = letter.encode(), letter.upper().encode()
    return capital if len(capital) == len(own) else own


@routine
def named_section(
    columns: Columns, page: int, ranked: Buffer, table: Buffer, name: SectionName, has_id: bool
) -> int:
    """The first of the sections that are most like the name, or NO_SECTION.

    Sections other than the `ranked` ones are read only if the index says that the page `has_id` that fits.
    """
    if not name.member_pieces:
        return NO_SECTION
    best, most, sections = NO_SECTION, 0, section_count(columns, page)
    least_share = 0.0 if name.is_identifier and has_id else _LEAST_SCORE
    reads_all = has_id and (name.is_identifier or not len(ranked))
    for place in range(len(ranked) + sections * reads_all):
        section = ranked[place] + 0 if place < len(ranked) else place - len(ranked)
        heading, anchor = label_of(columns, page, section)
        if place < len(ranked):
            is_likely = table[ROW_SIZE * section + SCORE] >= least_share * table[ROW_SIZE * ranked[0] + SCORE]
        elif place == len(ranked) and most % _PER_SHARED_PIECE == _SAME_CASE:  # it has no other piece
            break
        else:
            is_likely = has_last_piece(anchor, name)
        if is_likely:
            if len(anchor) == len(name.typed) and _ends_as_typed(anchor, name, len(anchor)):
                return section
            likeness = max(_likeness(anchor, name), _likeness(heading, name))
            if likeness > most:
                best, most = section, likeness
    return best


@routine
def has_last_piece(label: Buffer, name: SectionName) -> bool:
    for end in range(len(label), 0, -1):
        at, own = _agree_backwards(label, end, name, len(name.lower))
        if at < end and _is_between_pieces(name, own):
            return True
    return False


@routine
def _likeness(whole_label: Buffer, name: SectionName) -> int:
    label = _without_parameters(whole_label)
    shared, others = _compare_pieces(label, name)
    is_shortened = not others and name.is_identifier and 2 * shared > name.pieces
    is_qualified = others <= 1 or (name.is_identifier and shared == name.pieces)
    if not (is_shortened or (is_qualified and shared >= name.member_pieces)):
        return 0
    likeness = shared * _PER_SHARED_PIECE - others * _PER_OTHER_PIECE
    if not _ends_as_typed(label, name, len(name.typed) if shared == name.pieces else name.member_size):
        return likeness
    return likeness + _SAME_CASE + _ENDS_WITH_NAME * (shared == name.pieces)


@routine
def _without_parameters(label: Buffer) -> Buffer:
    end = 0
    for at in range(len(label)):
        if label[at] == _PARENTHESIS:
            break
        if label[at] > _SPACE:
            end = at + 1
    return label[:end]


@routine
def _compare_pieces(label: Buffer, name: SectionName) -> tuple[int, int]:
    """How many of the last pieces are the same and, if any is, how many others the label has."""
    end = _piece_end(label, len(label))
    at, own = _agree_backwards(label, end, name, len(name.lower))
    if at == end or not _is_between_pieces(name, own):
        return 0, 0
    if _is_joined(label, at, name, own):
        return name.pieces, 0
    shared = 0
    while at < end and _is_between_pieces(name, own) and _piece_end(label, at) < max(at, 1):
        shared, end = shared + 1, _piece_end(label, at)
        at, own = _agree_backwards(label, end, name, own - 1)
    others = 0
    for at in range(end):
        others += _is_in_piece(label[at] + 0) and not (at and _is_in_piece(label[at - 1] + 0))
    return shared, others


@routine
def _is_joined(label: Buffer, at: int, name: SectionName, own: int) -> bool:
    """Whether the label before `at` is the name before `own` without its punctuation, as some ids are."""
    while own > 0 and name.lower[own - 1] == _SPACE:
        at, own = _agree_backwards(label, at, name, own - 1)
    return own == 0 and _piece_end(label, at) == 0


@routine
def _agree_backwards(label: Buffer, at: int, name: SectionName, own: int) -> tuple[int, int]:
    """Go back through one piece of the name while the label agrees, and return both offsets."""
    while at > 0 and not _is_between_pieces(name, own):
        if label[at - 1] != name.lower[own - 1] and label[at - 1] != name.upper[own - 1]:
            break
        at, own = at - 1, own - 1
    return at, own


@routine
def _is_between_pieces(name: SectionName, own: int) -> bool:
    return bool(own <= 0 or name.lower[own - 1] == _SPACE)


@routine
def _piece_end(label: Buffer, at: int) -> int:
    """The end of the last piece before an offset, or 0."""
    while at > 0 and not _is_in_piece(label[at - 1] + 0):
        at -= 1
    return at


@routine
def _is_in_piece(byte: int) -> bool:
    return 0x61 <= byte | 0x20 <= 0x7A or 0x30 <= byte <= 0x39 or byte >= 0x80


@routine
def _ends_as_typed(label: Buffer, name: SectionName, size: int) -> bool:
    """Whether the last `size` bytes of the label are those of the name."""
    same = 0
    while same < min(size, len(label)):
        if label[len(label) - 1 - same] != name.typed[len(name.typed) - 1 - same]:
            break
        same += 1
    return same == size
