"""The layout of a page's stored fields, of which a snippet reads only a part.

The page's record is `body FF description FF keywords FF alt text FF others` (see stored_fields.py). Each
PIECE_BYTES of it are one Zstandard frame of the text file, with a checksum and the segment's dictionary.
Its labels, which are its anchors and then its headings, are in a column, since a hit may show several.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Final

from search.index.stored_fields import FIELD_END, StoredFields
from search.jit import Buffer

PIECE_BYTES: Final = 4096


def frames_of(stored: StoredFields) -> list[bytes]:
    """The frames before compression."""
    record = FIELD_END.join((stored.body, *stored[:4]))
    return [record[start : start + PIECE_BYTES] for start in range(0, len(record), PIECE_BYTES)]


def stored_fields_of(frames: Iterable[bytes], labels: bytes, offsets: Buffer) -> StoredFields:
    """`offsets` has the start of each label, and then the end of the last. Damage raises ValueError."""
    body, description, keywords, alt_text, others = b"".join(frames).split(FIELD_END)
    apart, sections = [labels[start:end] for start, end in pairwise(offsets)], len(offsets) // 2
    return StoredFields(description, keywords, alt_text, others, body, apart[:sections], apart[sections:])
