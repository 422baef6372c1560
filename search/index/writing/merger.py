"""Joins segments by copying their arrays, leaving out deleted pages. No text is analysed again."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from search.index.arrayfile import Array, evict, offsets_from
from search.index.commit import SegmentCommit
from search.index.fields import EXACT, FIELD_COUNT, NUMBERS
from search.index.postings import LARGE, WIDE, Postings, count_at, gap_at
from search.index.segment import SLICED, Columns, Segment, vectors_path
from search.index.vectors import Vectors
from search.index.writing.anchors_writer import write_links
from search.index.writing.postings_writer import CURSOR, OFFSET, POSTING, Overflow, PostingsWriter, note
from search.index.writing.segment_writer import new_segment_name, write_segment
from search.index.writing.slices import gather
from search.index.writing.term_sort import TermList, build_dictionary
from search.index.writing.text_writer import TextWriter
from search.jit import Buffer, Kernel


def merge(directory: Path, segments: Sequence[SegmentCommit]) -> SegmentCommit:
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
    write_segment(directory, name, postings, columns)
    del postings, columns  # the links need the memory
    segment = Segment(directory, name)
    pageranks = [each.links.pageranks[pages] for each, pages in zip(segments, kept, strict=True)]
    anchors = _merge_postings([each.links.postings for each in segments], kept)
    return SegmentCommit(segment, write_links(segment, anchors, np.concatenate(pageranks)))


def _merge_columns(segments: Sequence[Segment], kept: Sequence[Array]) -> dict[str, Array]:
    sources = [(segment.columns._asdict(), pages) for segment, pages in zip(segments, kept, strict=True)]
    merged = {"numbers": np.hstack([old["numbers"].reshape(len(NUMBERS), -1)[:, at] for old, at in sources])}
    for name in ("keys", "sketches", "body_sizes"):
        merged[name] = np.vstack([old[name].reshape(len(old["keys"]), -1)[at] for old, at in sources])
    for name, starts in SLICED.items():
        merged[name] = np.hstack([gather(old[name], old[starts], at) for old, at in sources])
        merged[starts] = offsets_from(np.hstack([np.diff(old[starts])[at] for old, at in sources]))
    return merged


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
            large, wide = np.count_nonzero(source.counts == LARGE), np.count_nonzero(source.gaps == WIDE)
            room = Overflow.with_room(large, wide)
            filled = _copy(source, terms, pages, writer.cursors, filling, merged, room)
            overflows.append(room.trimmed(*filled))
            evict(source.gaps)
    return PostingsWriter.finish(merged, overflows)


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
