"""The layout of a page's stored fields, of which a snippet reads only a part.

The page's record is `body FF description FF keywords FF alt text FF others` (see stored_fields.py). Each
PIECE_BYTES of it are one Zstandard frame of the text file, with a checksum and the segment's dictionary.
Its labels, which are its anchors and then its headings, are in a column, since a hit may show several.
"""

from collections.abc import Iterable
from typing import Final

from search.index.stored_fields import FIELD_END, StoredFields

PIECE_BYTES: Final = 4096


def frames_of(stored: StoredFields) -> list[bytes]:
    """The frames before compression."""
    record = FIELD_END.join((stored.body, *stored[:4]))
    return [record[start : start + PIECE_BYTES] for start in range(0, len(record), PIECE_BYTES)]


def stored_fields_of(frames: Iterable[bytes], labels: list[bytes]) -> StoredFields:
    """Damage raises ValueError."""
    body, description, keywords, alt_text, others = b"".join(frames).split(FIELD_END)
    sections = len(labels) // 2
    return StoredFields(description, keywords, alt_text, others, body, labels[:sections], labels[sections:])
