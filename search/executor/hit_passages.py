"""Finds each hit's sections and the place of its snippet, without reading its text."""

from search.executor import hit_rows as hit
from search.executor.excerpts import place_excerpt
from search.executor.labels import write_labels
from search.executor.lookups import SegmentArrays, breaks_of, locate
from search.executor.passages import NO_SLOT, ROW_SIZE, SCORE, START, list_best, score_sections
from search.executor.phrases import all_hold, rewind
from search.executor.registers import Scratch
from search.executor.section_names import NO_SECTION, SectionName, has_last_piece, named_section
from search.executor.top_docs import PAGE_BITS, PAGE_MASK
from search.index.columns import Columns, label_of, section_count
from search.index.fields import BODY, HAS_SAVED_TEXT, MAX_SNIPPET
from search.jit import Buffer, Kernel, KernelArgs, forward, routine


@Kernel
def find_passages(
    segments: KernelArgs[SegmentArrays],
    job: tuple[Buffer, Buffer, Buffer, Buffer],
    id_slot: int,
    naming: tuple[Buffer, Buffer, Buffer, int, bool, int, int],
    room: tuple[Buffer, Buffer, Buffer, Buffer],
    scratches: KernelArgs[Scratch],
) -> int:
    """Fill the rows of some hits, the scores of their ranked sections, and their labels.

    Returns the length that the table of sections and the labels need. If they are shorter, call it again.
    """
    encoded, ranges, terms, weights = forward(job)
    rows, scores, table, labels = forward(room)
    scratch, name, located, written = scratches[0], SectionName(*naming), -1, 0
    for number in range(len(rows) // hit.HIT_SIZE):
        row = rows[number * hit.HIT_SIZE : (number + 1) * hit.HIT_SIZE]
        segment, page = segments[row[hit.ADDRESS] >> PAGE_BITS], row[hit.ADDRESS] & PAGE_MASK
        columns = segment.columns
        sections = section_count(columns, page) + 1
        if ROW_SIZE * sections > len(table):
            return int(ROW_SIZE * sections)
        if located != row[hit.ADDRESS] >> PAGE_BITS:
            located = row[hit.ADDRESS] >> PAGE_BITS
            locate(segment, encoded, ranges)
        row[hit.SAVES_TEXT] = columns.numbers[HAS_SAVED_TEXT * len(segment.keys) + page]
        row[hit.LONGEST] = columns.numbers[MAX_SNIPPET * len(segment.keys) + page]
        row[hit.BODY_SIZE] = columns.body_sizes[page]
        if not row[hit.LONGEST]:
            continue
        count = score_sections(scratch, segment, page, ranges, terms, weights, table[: ROW_SIZE * sections])
        if row[hit.CHOICE] == hit.BY_WORDS:
            row[hit.LISTED] = list_best(table, sections, row[hit.SECTIONS : hit.SECTIONS + hit.MAX_RANKED])
            for i in range(row[hit.LISTED]):
                scores[number * hit.MAX_RANKED + i] = table[ROW_SIZE * row[hit.SECTIONS + i] + SCORE]
            has_id = id_slot != NO_SLOT and _holds(scratch, segment, page, ranges, id_slot)
            _put_named_first(columns, page, table, name, has_id, row)
        position = _position(segment, page, table, row)
        row[hit.HAS_PASSAGE] = int(position >= 0)
        place_excerpt(segment, page, max(position, 0), scratch.matches[:count], terms, row)
        listed = row[hit.SECTIONS : hit.SECTIONS + row[hit.LISTED]]
        row[hit.SHOWN], written = write_labels(columns, page, listed, table, labels, written)
    return written


@routine
def _holds(scratch: Scratch, segment: SegmentArrays, page: int, ranges: Buffer, slot: int) -> bool:
    rewind(scratch, segment.pages, ranges, slot, 1)
    return all_hold(scratch, segment.pages, 1, page)


@routine
def _put_named_first(
    columns: Columns, page: int, table: Buffer, name: SectionName, has_id: bool, row: Buffer
) -> None:
    ranked = row[hit.SECTIONS : hit.SECTIONS + row[hit.LISTED]]
    named = named_section(columns, page, ranked, table, name, has_id)
    if named != NO_SECTION:
        for place in range(hit.SECTIONS + len(ranked), hit.SECTIONS, -1):
            row[place] = row[place - 1]
        row[hit.SECTIONS], row[hit.LISTED] = named, len(ranked) + 1
        is_in_heading = has_last_piece(label_of(columns, page, named)[0], name)
        row[hit.CHOICE] = hit.GIVEN_FROM_START if is_in_heading else hit.GIVEN


@routine
def _position(segment: SegmentArrays, page: int, table: Buffer, row: Buffer) -> int:
    """Where the passage of the first section starts, or -1 if there is none."""
    if not row[hit.LISTED]:
        return -1
    first, breaks = row[hit.SECTIONS], breaks_of(segment, page)
    if table[ROW_SIZE * first + SCORE] and row[hit.CHOICE] != hit.GIVEN_FROM_START:
        return int(table[ROW_SIZE * first + START])
    opening = breaks[2 * first - 1] + 0 if 0 < 2 * first <= len(breaks) else 0
    words = int(segment.pages.lengths[BODY * len(segment.keys) + page]) + 0
    return int(min(opening, words - 1))
