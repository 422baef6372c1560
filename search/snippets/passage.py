"""Cuts a hit's snippet out of its stored text. Only the words around the best match are read."""

import re
from array import array
from collections.abc import Sequence

import numpy as np

from search.analysis.tokenizer import PADDING, room_for, tokenize
from search.executor.excerpts import CUT_SIZE, MAX_BYTES, cut_excerpts
from search.executor.hit_rows import (
    BODY_SIZE,
    HAS_PASSAGE,
    HIT_SIZE,
    LIMIT,
    LONGEST,
    OFFSET,
    SAVES_TEXT,
    WORDS_READ,
)
from search.executor.lookups import SegmentArrays
from search.executor.passages import SnippetTerms
from search.executor.registers import Scratch
from search.executor.top_docs import PAGE_MASK
from search.index.page_text import PageText
from search.index.stored_fields import ENTRY_END, HEADING_END
from search.jit import Buffer, KernelArgs
from search.results import Hit, Span
from search.snippets.sections import Place, SectionChooser, misplaced

ELLIPSIS = "…"

_STEPS = 500  # for one hit
_AS_ONE_LINE = bytes.maketrans(b"\n\r\t" + HEADING_END + ENTRY_END, b"     ")
_CLOSING = re.compile(r"(?:[!-/:-@\[-^`{-~]|。|！|？|）|」|”|’|»|؟|।){1,4}".encode())


def add_snippets(
    hits: Sequence[Hit],
    places: Sequence[Place],
    sought: SnippetTerms,
    segments: KernelArgs[SegmentArrays],
    scratches: KernelArgs[Scratch],
) -> None:
    """Give each hit its sections and its snippet. Each step serves all hits before the next one starts."""
    rows = SectionChooser(sought, segments, scratches).open_sections(hits, places)
    starts = range(0, len(rows), HIT_SIZE)
    texts = [_read(hit, place, rows, at) for hit, place, at in zip(hits, places, starts, strict=True)]
    cuts, marks = _cut(texts, rows)
    marked = 0
    for number, hit in enumerate(hits):
        text, at = texts[number], number * HIT_SIZE
        if text:
            start, end, opens, marks_end = cuts[number * CUT_SIZE : (number + 1) * CUT_SIZE]
            if closing := _CLOSING.match(text, end):
                end = closing.end()
            try:
                line = text[start:end].translate(_AS_ONE_LINE).decode()
                goes_on = line[-1] not in ".!?。！？؟।" and rows[at + OFFSET] + end < rows[at + BODY_SIZE] - 1
            except (IndexError, ValueError) as error:
                raise misplaced(places[number]) from error
            hit.snippet = f"{'' if opens else ELLIPSIS}{line}{ELLIPSIS if goes_on else ''}"
            hit.marks, marked = marks[marked:marks_end], marks_end
        hit.has_saved_text = rows[at + SAVES_TEXT] != 0
        if rows[at + LONGEST] > 0:
            _shorten(hit, rows[at + LONGEST])


def _read(hit: Hit, place: Place, rows: Buffer, at: int) -> bytes:
    """The bytes to cut a snippet from. A hit with no passage gets its page's summary instead, if any."""
    if not rows[at + LONGEST]:
        return b""
    segment, address = place
    page, offset, limit = address & PAGE_MASK, rows[at + OFFSET], rows[at + LIMIT]
    try:
        if not rows[at + HAS_PASSAGE] and (summary := _summary(segment.text(page))):
            hit.snippet = summary[:MAX_BYTES].translate(_AS_ONE_LINE).decode(errors="ignore")
            return b""
        return segment.record(page, offset, limit) if offset != limit else b""
    except (IndexError, ValueError) as error:
        raise misplaced(place) from error


def _cut(texts: Sequence[bytes], rows: Buffer) -> tuple[list[int], list[Span]]:
    """The cuts and the marks that `cut_excerpts` makes."""
    joined = PADDING.join(texts) + PADDING
    spans, marks = np.empty(room_for(joined), "i").data, np.empty(2 * WORDS_READ * len(texts), "i").data
    cuts, lengths = array("q", [0]) * (CUT_SIZE * len(texts)), array("q", map(len, texts))
    buffers = memoryview(joined), lengths, spans[: tokenize(joined, spans)], rows, cuts, marks
    numbers = iter(marks[: cut_excerpts.sized(_STEPS * len(texts))(buffers)].tolist())
    return cuts.tolist(), [*zip(numbers, numbers)]  # noqa: B905


def _shorten(hit: Hit, longest: int) -> None:
    hit.sections = ()
    if longest < len(hit.snippet) + len(hit.heading):
        hit.heading, hit.snippet = "", hit.snippet[:longest]
        hit.marks = [(start, min(end, longest)) for start, end in hit.marks if start < longest]


def _summary(stored: PageText) -> bytes:
    """The page's description or, if it has no text either, its alt text."""
    return stored.description(MAX_BYTES) or (b"" if stored.body_size else stored.stored_fields().alt_text)
