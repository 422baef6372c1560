"""The values that a segment keeps for each page, beside its postings and its text."""

from typing import Final, NamedTuple

import numpy as np

from search.index.arrayfile import are_offsets
from search.index.fields import NUMBERS
from search.index.packed import count_of, number_at, numbers_at, span_of
from search.jit import Buffer, routine

SKETCH_BYTES: Final = 64
WORDS_PER_OFFSET: Final = 32
_FEW_LABELS = 16  # are read faster one by one than by numpy


class Columns(NamedTuple):
    """A `_starts` array divides the next array into slices, usually one for each page. See also packed.py."""

    keys: Buffer  # see locations.page_key
    numbers: Buffer  # the column of each row of fields.NUMBERS, one after another
    sketches: Buffer  # a MinHash of SKETCH_BYTES for each page, to find near-duplicates
    doc_meta_starts: Buffer
    doc_meta: Buffer  # the URL, a newline and the title
    word_offset_starts: Buffer
    word_offsets: Buffer  # the offset in the body of every WORDS_PER_OFFSET-th word; packed
    break_starts: Buffer
    breaks: Buffer  # the positions in the body where each heading ends and the next starts
    label_id_starts: Buffer
    label_ids: Buffer  # the anchor of each section, and then the heading of each; packed
    label_starts: Buffer  # label id -> its offset in labels; packed
    labels: Buffer  # each distinct one once, since pages repeat many. The empty label is first.
    body_sizes: Buffer  # in bytes
    first_frames: Buffer  # page -> its first frame
    frame_starts: Buffer  # frame -> its offset in the text file
    dictionary: Buffer  # with which the frames are compressed


COLUMN_TYPES = dict(zip(Columns._fields, "qqBiBiBiiiBBBiiqB", strict=True))


def are_safe(columns: Columns) -> bool:
    """Whether kernels stay inside the arrays, even if the other values are wrong."""
    pages = len(columns.keys)
    return bool(
        len(columns.numbers) == pages * len(NUMBERS)
        and len(columns.body_sizes) == pages
        and len(columns.sketches) == pages * SKETCH_BYTES
        and are_offsets(columns.doc_meta_starts, pages, len(columns.doc_meta))
        and are_offsets(columns.word_offset_starts, pages, count_of(columns.word_offsets))
        and are_offsets(columns.break_starts, pages, len(columns.breaks))
        and are_offsets(columns.label_id_starts, pages, count_of(columns.label_ids))
        and are_offsets(columns.first_frames, pages, len(columns.frame_starts) - 1)
        and count_of(columns.label_starts) > 1
        and (np.diff(columns.break_starts) <= np.diff(columns.label_id_starts)).all()
    )


def labels_of(columns: Columns, page: int) -> list[bytes]:
    """The anchor of each of a page's sections, and then the heading of each."""
    first, end = columns.label_id_starts[page : page + 2]
    if end - first < _FEW_LABELS:
        return [bytes(_label_with(columns, number_at(columns.label_ids, at))) for at in range(first, end)]
    ids = numbers_at(columns.label_ids, np.arange(first, end))
    starts, ends = numbers_at(columns.label_starts, np.add.outer((0, 1), ids)).tolist()
    return [bytes(columns.labels[start:end]) for start, end in zip(starts, ends, strict=True)]


@routine
def _label_with(columns: Columns, label_id: int) -> Buffer:
    start, end = span_of(columns.label_starts, label_id, label_id + 1, len(columns.labels))
    return columns.labels[start:end]


@routine
def section_count(columns: Columns, page: int) -> int:
    return int(columns.label_id_starts[page + 1] - columns.label_id_starts[page]) // 2


@routine
def label_of(columns: Columns, page: int, section: int) -> tuple[Buffer, Buffer]:
    """A section's heading, and its anchor or, if it has none, the nearest one above it."""
    first, sections = columns.label_id_starts[page] + 0, section_count(columns, page)
    heading = anchor = 0
    if section < sections:
        heading = number_at(columns.label_ids, first + sections + section)
        while section >= 0 and not anchor:
            anchor, section = number_at(columns.label_ids, first + section), section - 1
    return _label_with(columns, heading), _label_with(columns, anchor)
