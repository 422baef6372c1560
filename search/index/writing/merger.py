"""Joins segments by copying their arrays, leaving out deleted pages. No text is analysed again."""

from collections.abc import Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from search.errors import DamagedIndexError
from search.index.arrayfile import Array, evict, offsets_from
from search.index.columns import Columns
from search.index.commit import SegmentCommit
from search.index.fields import EXACT, FIELD_COUNT, NUMBERS
from search.index.packed import pack, unpack
from search.index.positions import first_position, gap_at, place_of
from search.index.postings import LARGE, Postings, count_at
from search.index.reading import posting_starts_of, term_starts_of
from search.index.segment import Segment, vectors_path
from search.index.vectors import Vectors
from search.index.writing.anchors_writer import MERGED, UNLINKED, is_linked, write_links
from search.index.writing.compression_policy import arrays_to_compress
from search.index.writing.labels_writer import LabelsWriter
from search.index.writing.postings_writer import (
    CURSOR,
    OFFSET,
    POSTING,
    WIDE,
    Draft,
    Overflow,
    PostingsWriter,
    note,
)
from search.index.writing.segment_writer import new_segment_name, write_segment
from search.index.writing.slices import gather
from search.index.writing.term_sort import TermList, build_dictionary
from search.index.writing.text_writer import TextWriter
from search.jit import Buffer, Kernel, routine


class _Move(NamedTuple):
    """Where a source's postings are, and the numbers that its terms and pages get."""

    posting_starts: Buffer
    new_terms: Buffer
    new_pages: Buffer  # -1 for a deleted one


def merge(
    directory: Path, segments: Sequence[SegmentCommit], others: Sequence[SegmentCommit]
) -> SegmentCommit:
    """`others` are the rest of the index."""
    name = new_segment_name()
    kept = [np.flatnonzero(committed.live()) for committed in segments]
    vectors = (each.segment.vectors.select(pages) for each, pages in zip(segments, kept, strict=True))
    Vectors.join([*vectors]).write(vectors_path(directory, name))
    with closing(TextWriter(directory / f"{name}.text")) as text:
        for committed, pages in zip(segments, kept, strict=True):
            for page in pages.tolist():
                text.add(map(committed.segment.frame, committed.segment.frames(page)))
        columns = Columns(**_merge_columns([each.segment for each in segments], kept), **text.finish())
    postings = _merge_postings([each.segment.postings for each in segments], kept)
    compressed = arrays_to_compress(others, postings)
    write_segment(directory, name, postings, columns, compressed)
    del postings, columns  # the links need the memory
    segment = Segment(directory, name)
    pageranks = [each.links.pageranks[pages] for each, pages in zip(segments, kept, strict=True)]
    anchors = _merge_postings([each.links.postings for each in segments], kept)
    digest = MERGED if all(map(is_linked, segments)) else UNLINKED
    return SegmentCommit(
        segment, write_links(segment, anchors, np.concatenate(pageranks), digest, compressed)
    )


def _merge_columns(segments: Sequence[Segment], kept: Sequence[Array]) -> dict[str, Array]:
    sources = [(segment.columns._asdict(), pages) for segment, pages in zip(segments, kept, strict=True)]
    merged = {"numbers": np.hstack([old["numbers"].reshape(len(NUMBERS), -1)[:, at] for old, at in sources])}
    for name in ("keys", "sketches", "body_sizes"):
        merged[name] = np.vstack([old[name].reshape(len(old["keys"]), -1)[at] for old, at in sources])
    for starts in ("doc_meta_starts", "word_offset_starts", "break_starts", "label_id_starts"):
        merged[starts] = offsets_from(np.hstack([np.diff(old[starts])[at] for old, at in sources]))
    for name, starts in (("doc_meta", "doc_meta_starts"), ("breaks", "break_starts")):
        merged[name] = np.hstack([gather(old[name], old[starts], at) for old, at in sources])
    word_offsets = [gather(unpack(old["word_offsets"]), old["word_offset_starts"], at) for old, at in sources]
    return merged | {"word_offsets": pack(np.hstack(word_offsets))} | _merge_labels(segments, kept)


def _merge_labels(segments: Sequence[Segment], kept: Sequence[Array]) -> dict[str, Array]:
    writer = LabelsWriter()
    for segment, pages in zip(segments, kept, strict=True):
        columns = segment.columns
        text, starts = columns.labels.tobytes(), unpack(columns.label_starts).tolist()
        labels = np.array([text[start:end] for start, end in pairwise(starts)], object)
        ids = gather(unpack(columns.label_ids), columns.label_id_starts, pages)
        writer.add(labels.take(ids, mode="clip"))
    return writer.finish()


def _field_terms(postings: Postings, field: int) -> TermList:
    starts = term_starts_of(postings, field)
    return TermList(postings.term_text[starts[0] : starts[-1]], starts - starts[0])


def _merge_postings(sources: Sequence[Postings], kept: Sequence[Array]) -> Postings:
    dictionary, numbers = build_dictionary(
        [[_field_terms(source, field) for source in sources] for field in range(FIELD_COUNT)]
    )
    new_terms = [np.concatenate(of_source) for of_source in zip(*numbers, strict=True)]
    new_pages, lengths = [], []
    for source, pages, first in zip(sources, kept, offsets_from([*map(len, kept)]), strict=False):
        new_pages.append(np.full(len(source.lengths) // FIELD_COUNT, -1, "i"))
        new_pages[-1][pages] = first + np.arange(len(pages))
        lengths.append(source.lengths.reshape(FIELD_COUNT, -1)[:, pages])

    writer = PostingsWriter(dictionary)
    moves = [*map(_Move, map(_posting_starts, sources), new_terms, new_pages)]
    if sum(_measure(*pair, writer.cursors) for pair in zip(sources, moves, strict=True)) >= 1 << 31:
        raise DamagedIndexError("the index is damaged (its counts are wrong); rebuild it with `tse index`")
    draft, overflows = writer.allocate(), []
    for source, move in zip(sources, moves, strict=True):
        room = Overflow.with_room(np.count_nonzero(source.counts == LARGE), len(source.positions) // 2)
        overflows.append(room.trimmed(*_copy(source, move, writer.cursors, draft, room)))
        evict(source.positions)
    return writer.finish(draft, overflows, np.hstack(lengths).ravel())


def _posting_starts(source: Postings) -> Array:
    return posting_starts_of(source, range(source.field_starts[FIELD_COUNT]))


@Kernel
def _measure(source: Postings, move: _Move, cursors: Buffer) -> int:
    """The first pass of a PostingsWriter over a source. Returns the sum of the counts that are kept."""
    total = 0
    for term in range(len(move.new_terms)):
        cursor, postings, gaps = move.new_terms[term] * CURSOR, 0, 0
        for old in range(move.posting_starts[term], move.posting_starts[term + 1]):
            is_kept = move.new_pages[source.pages[old]] >= 0
            postings, gaps = postings + is_kept, gaps + is_kept * count_at(source, old)
        total += gaps
        cursors[cursor + POSTING] += postings
        if term < source.field_starts[EXACT]:
            cursors[cursor + OFFSET] = cursors[cursor + OFFSET] + gaps & 0x7FFFFFFF
    return total


@Kernel
def _copy(
    source: Postings, move: _Move, cursors: Buffer, draft: Draft, overflow: Overflow
) -> tuple[int, int]:
    """The second pass. Returns the columns filled in each `overflow` table."""
    large = wide = 0
    for term in range(len(move.new_terms)):
        cursor = move.new_terms[term] * CURSOR
        posting, offset = cursors[cursor + POSTING] + 0, cursors[cursor + OFFSET] + 0
        for old in range(move.posting_starts[term], move.posting_starts[term + 1]):
            page, count = move.new_pages[source.pages[old]], count_at(source, old)
            if page < 0:
                continue
            posting += 1
            draft.pages[posting], draft.counts[posting] = page, min(count, LARGE)
            if count >= LARGE:
                large = note(overflow.large, large, posting, count - LARGE)
            if term < source.field_starts[EXACT]:
                wide = _copy_gaps(source, old, count, draft.gaps, offset, overflow.wide, wide)
                offset += count
        cursors[cursor + POSTING], cursors[cursor + OFFSET] = posting, offset
    return large, wide


@routine
def _copy_gaps(
    source: Postings, posting: int, count: int, gaps: Buffer, offset: int, wide: Buffer, filled: int
) -> int:
    gap, bit, width = first_position(source, place_of(source, posting))
    for number in range(count):
        gaps[offset + number] = min(gap, WIDE)
        if gap >= WIDE and filled < wide.shape[1]:  # only a damaged source fills it
            filled = note(wide, filled, offset + number, gap - WIDE)
        gap = gap_at(source, bit, width, number)
    return filled
