"""Cuts a hit's snippet out of its stored text. Only the words around the best match are read."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from search.analysis.tokenizer import PADDING, room_for, tokenize
from search.executor import hit_rows as row
from search.executor.excerpts import MAX_BYTES, ROOM_PER_LINE, cut_excerpts
from search.executor.hit_rows import HIT_SIZE, WORDS_READ
from search.executor.lookups import SegmentArrays
from search.executor.passages import SnippetTerms
from search.executor.registers import Scratch
from search.executor.top_docs import PAGE_BITS, PAGE_MASK
from search.index.arrayfile import damaged
from search.index.segment import Segment
from search.index.stored_fields import ENTRY_END, FIELD_END, HEADING_END
from search.jit import KernelArgs
from search.results import Hit, Span
from search.snippets.sections import SectionChooser

_STEPS = 700  # for one hit
_AS_ONE_LINE = bytes.maketrans(b"\n\r\t" + HEADING_END + ENTRY_END, b"     ")


def add_snippets(
    hits: Sequence[Hit],
    addresses: Sequence[int],
    sought: SnippetTerms,
    segments: Sequence[Segment],
    kernel_segments: KernelArgs[SegmentArrays],
    scratches: KernelArgs[Scratch],
) -> None:
    """Give each hit its sections and its snippet. Each step serves all hits before the next one starts."""
    chooser = SectionChooser(addresses, sought, kernel_segments, scratches)
    try:
        chooser.open_sections(hits, segments)
        _add_excerpts(hits, chooser.rows, segments)
    except ValueError as error:
        raise damaged(segments[0].path.parent, "has positions outside its text") from error
    for hit, longest in zip(hits, chooser.rows[row.LONGEST :: HIT_SIZE], strict=True):
        if longest > 0:
            _shorten(hit, longest)


def _add_excerpts(hits: Sequence[Hit], rows: "array[int]", segments: Sequence[Segment]) -> None:
    """A hit with no passage gets its page's summary instead, if it has one."""
    texts = []
    columns = row.ADDRESS, row.OFFSET, row.LIMIT, row.HAS_PASSAGE, row.LONGEST
    for hit, address, offset, limit, has_passage, longest in _with_columns(hits, rows, columns):
        segment, page = segments[address >> PAGE_BITS], address & PAGE_MASK
        if longest and not has_passage and (summary := _summary(segment, page)):
            hit.snippet, limit = summary[:MAX_BYTES].translate(_AS_ONE_LINE).decode(errors="ignore"), offset
        texts.append(segment.record(page, offset, limit) if offset != limit else b"")
    lines, marks = _cut(texts, rows)
    if not all(compress(lines, texts)):
        raise ValueError("a text lacks the words of its passage")
    marked = 0
    for hit, saves_text, marks_end, line in _with_columns(hits, rows, (row.SAVES_TEXT, row.MARKS_END), lines):
        hit.has_saved_text = saves_text != 0
        if line:
            hit.snippet, hit.marks, marked = line.decode(), marks[marked:marks_end], marks_end


def _with_columns(
    hits: Sequence[Hit], rows: "array[int]", columns: Sequence[int], *others: Sequence[Any]
) -> Iterator[tuple[Any, ...]]:
    return zip(hits, *[rows[column::HIT_SIZE] for column in columns], *others, strict=True)


def _cut(texts: Sequence[bytes], rows: "array[int]") -> tuple[list[bytes], list[Span]]:
    """The snippets and the marks that `cut_excerpts` makes."""
    joined = PADDING.join(texts) + PADDING
    spans, marks = np.empty(room_for(joined), "i").data, np.empty(2 * WORDS_READ * len(texts), "i").data
    lines, lengths = np.empty(len(joined) + ROOM_PER_LINE * len(texts), "B").data, array("q", map(len, texts))
    buffers = memoryview(joined), lengths, spans[: tokenize(joined, spans)], memoryview(rows), lines, marks
    written = bytes(lines[: cut_excerpts.sized(_STEPS * len(texts))(buffers) - 1])
    numbers = iter(marks[: 2 * rows[row.MARKS_END - HIT_SIZE]].tolist())
    return written.split(FIELD_END), [*zip(numbers, numbers)]  # noqa: B905


def _shorten(hit: Hit, longest: int) -> None:
    hit.sections = ()
    if longest < len(hit.snippet) + len(hit.heading):
        hit.heading, hit.snippet = "", hit.snippet[:longest]
        hit.marks = [(start, min(end, longest)) for start, end in hit.marks if start < longest]


def _summary(segment: Segment, page: int) -> bytes:
    """The page's description or, if it has no text either, its alt text."""
    start = segment.kernel_columns.body_sizes[page] + 1
    description = segment.record(page, start, start + MAX_BYTES).partition(FIELD_END)[0]
    return description or (b"" if start > 1 else segment.stored_fields(page).alt_text)
