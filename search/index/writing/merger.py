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
from search.index.writing.postings_writer import CURSOR, OFFSET, POSTING, Layout, Overflow, finished, note
from search.index.writing.segment_writer import new_segment_name, write_segment
from search.index.writing.slices import gather
from search.index.writing.term_sort import Terms, build_dictionary
from search.jit import Buffer, Kernel


def merge(directory: Path, parts: Sequence[SegmentCommit]) -> SegmentCommit:
    name = new_segment_name()
    kept = [np.flatnonzero(part.live()) for part in parts]
    with synced_file(directory / f"{name}.text") as file:
        for part, pages in zip(parts, kept, strict=True):
            file.writelines(map(part.segment.frame, pages.tolist()))
    columns = _merge_columns([part.segment.columns for part in parts], kept)
    write_segment(directory, name, _merge_postings([part.segment.postings for part in parts], kept), columns)
    segment = Segment(directory, name)
    pageranks = np.concatenate([part.links.pageranks[pages] for part, pages in zip(parts, kept, strict=True)])
    anchors = _merge_postings([part.links.postings for part in parts], kept)
    return SegmentCommit(segment, write_links(segment, anchors, pageranks))


def _merge_columns(sources: Sequence[Columns], kept: Sequence[Array]) -> Columns:
    """Arrays of starts hold sizes until the pieces are joined."""
    pieces = [
        Columns(
            keys=source.keys[pages],
            numbers=source.numbers.reshape(len(NUMBERS), -1)[:, pages].T,
            sketches=source.sketches.reshape(-1, SKETCH_BYTES)[pages].reshape(-1),
            label_starts=np.diff(source.label_starts)[pages],
            labels=gather(source.labels, source.label_starts, pages),
            landmark_starts=np.diff(source.landmark_starts)[pages],
            landmarks=gather(source.landmarks, source.landmark_starts, pages),
            break_starts=np.diff(source.break_starts)[pages],
            breaks=gather(source.breaks, source.break_starts, pages),
            record_starts=np.diff(source.record_starts)[pages],
        )
        for source, pages in zip(sources, kept, strict=True)
    ]
    joined = Columns(*map(np.concatenate, zip(*pieces, strict=True)))
    return joined._replace(
        numbers=joined.numbers.T.ravel(),
        label_starts=offsets_from(joined.label_starts),
        landmark_starts=offsets_from(joined.landmark_starts),
        break_starts=offsets_from(joined.break_starts),
        record_starts=offsets_from(joined.record_starts, "q"),
    )


def _field_terms(postings: Postings, field: int) -> Terms:
    starts = postings.term_starts[postings.field_starts[field] : postings.field_starts[field + 1] + 1]
    return Terms(postings.term_text[starts[0] : starts[-1]], starts - starts[0])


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

    layout = Layout(dictionary)
    merged = Postings.empty(0)
    overflows = []
    for filling in (False, True):
        if filling:
            merged = layout.set_aside(np.hstack(lengths).ravel())
        for source, terms, pages in zip(sources, new_terms, new_pages, strict=True):
            room = Overflow.with_room(
                np.count_nonzero(source.counts == LARGE), np.count_nonzero(source.gaps == WIDE)
            )
            filled = _copy(source, terms, pages, layout.cursors, filling, merged, room)
            overflows.append(room.cut(*filled))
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
    """Either pass of a Layout. Returns how many columns it filled in each table of `overflow`."""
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
