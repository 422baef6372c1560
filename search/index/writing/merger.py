"""Joins segments by copying their arrays, leaving out deleted pages. No text is analysed again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from search.common.files import synced_file
from search.index.arrayfile import Array, evict, offsets_from
from search.index.commit import SegmentCommit
from search.index.fields import EXACT, FIELD_COUNT, NUMBERS
from search.index.postings import LARGE, WIDE, Postings, count_at, gap_at
from search.index.segment import SKETCH_BYTES, Columns, Segment
from search.index.writing.anchors_writer import write_links
from search.index.writing.postings_writer import (
    CURSOR,
    OFFSET,
    POSTING,
    Overflow,
    PostingsWriter,
    finished,
    note,
)
from search.index.writing.segment_writer import new_segment_name, write_segment
from search.index.writing.slices import gather
from search.index.writing.term_sort import TermList, build_dictionary
from search.jit import Buffer, Kernel


def merge(directory: Path, segments: Sequence[SegmentCommit]) -> SegmentCommit:
    name = new_segment_name()
    kept = [np.flatnonzero(committed.live()) for committed in segments]
    with synced_file(directory / f"{name}.text") as file:
        for committed, pages in zip(segments, kept, strict=True):
            file.writelines(map(committed.segment.frame, pages.tolist()))
    columns = _merge_columns([committed.segment.columns for committed in segments], kept)
    write_segment(
        directory,
        name,
        _merge_postings([committed.segment.postings for committed in segments], kept),
        columns,
    )
    segment = Segment(directory, name)
    pageranks = np.concatenate(
        [committed.links.pageranks[pages] for committed, pages in zip(segments, kept, strict=True)]
    )
    anchors = _merge_postings([committed.links.postings for committed in segments], kept)
    return SegmentCommit(segment, write_links(segment, anchors, pageranks))


def _merge_columns(sources: Sequence[Columns], kept: Sequence[Array]) -> Columns:
    """Join the columns of the kept pages. The `_starts` arrays hold sizes until the pieces are joined."""
    pieces = [
        Columns(
            keys=source.keys[pages],
            numbers=source.numbers.reshape(len(NUMBERS), -1)[:, pages].T,
            sketches=source.sketches.reshape(-1, SKETCH_BYTES)[pages].reshape(-1),
            doc_meta_starts=np.diff(source.doc_meta_starts)[pages],
            doc_meta=gather(source.doc_meta, source.doc_meta_starts, pages),
            word_offset_starts=np.diff(source.word_offset_starts)[pages],
            word_offsets=gather(source.word_offsets, source.word_offset_starts, pages),
            break_starts=np.diff(source.break_starts)[pages],
            breaks=gather(source.breaks, source.break_starts, pages),
            frame_starts=np.diff(source.frame_starts)[pages],
        )
        for source, pages in zip(sources, kept, strict=True)
    ]
    joined = Columns(*map(np.concatenate, zip(*pieces, strict=True)))
    return joined._replace(
        numbers=joined.numbers.T.ravel(),
        doc_meta_starts=offsets_from(joined.doc_meta_starts),
        word_offset_starts=offsets_from(joined.word_offset_starts),
        break_starts=offsets_from(joined.break_starts),
        frame_starts=offsets_from(joined.frame_starts, "q"),
    )


def _field_terms(postings: Postings, field: int) -> TermList:
    starts = postings.term_starts[postings.field_starts[field] : postings.field_starts[field + 1] + 1]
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
    merged = Postings.empty(0)
    overflows = []
    for filling in (False, True):
        if filling:
            merged = writer.allocate(np.hstack(lengths).ravel())
        for source, terms, pages in zip(sources, new_terms, new_pages, strict=True):
            room = Overflow.with_room(
                np.count_nonzero(source.counts == LARGE), np.count_nonzero(source.gaps == WIDE)
            )
            filled = _copy(source, terms, pages, writer.cursors, filling, merged, room)
            overflows.append(room.trimmed(*filled))
            evict(source.pages)
    return finished(merged, overflows)


@Kernel
def _copy(
    source: Postings,
    new_terms: Buffer,
    new_pages: Buffer,
    cursors: Buffer,
    filling: bool,
    merged: Postings,
    overflow: Overflow,
) -> tuple[int, int]:
    """Run one pass of a PostingsWriter over a source. Returns the columns filled in each `overflow` table."""
    end = large = wide = 0
    for term in range(len(new_terms)):
        cursor = new_terms[term] * CURSOR
        has_positions = term < source.field_starts[EXACT]
        posting, offset = cursors[cursor + POSTING] + 0, cursors[cursor + OFFSET] + 0
        for old in range(source.posting_starts[term], source.posting_starts[term + 1]):
            count = count_at(source, old)
            start, end = end, min(end + count * has_positions, len(source.gaps))
            page = new_pages[source.pages[old]]
            if page < 0:
                continue
            posting += 1
            if filling:
                merged.pages[posting] = page
                merged.counts[posting] = min(count, LARGE)
                if count >= LARGE:
                    large = note(overflow.large, large, posting, count - LARGE)
                for at in range(end - start):
                    merged.gaps[offset + at] = source.gaps[start + at]
                    if source.gaps[start + at] == WIDE:
                        wide = note(overflow.wide, wide, offset + at, gap_at(source, start + at) - WIDE)
            offset += end - start
        cursors[cursor + POSTING], cursors[cursor + OFFSET] = posting, offset
    return large, wide
