"""Cuts a hit's snippet out of its stored text. Only the words around the best match are read."""

import re
from collections.abc import Sequence

from search.analysis.tokenizer import PADDING, room_for, tokenize
from search.executor.excerpts import MAX_BYTES, Placement, cut_excerpt, place_excerpt
from search.executor.lookups import SegmentArrays
from search.executor.passages import SnippetTerms
from search.executor.registers import Scratch
from search.executor.top_docs import PAGE_MASK
from search.index.arrayfile import damaged
from search.index.fields import HAS_SAVED_TEXT, MAX_SNIPPET
from search.index.page_text import PageText
from search.index.segment import Segment
from search.index.stored_fields import ENTRY_END, HEADING_END
from search.jit import KernelArgs
from search.results import Hit
from search.snippets.sections import SectionChooser

ELLIPSIS = "…"

_STEPS = 500  # of each kernel, for one hit
_AS_ONE_LINE = bytes.maketrans(b"\n\r\t" + HEADING_END + ENTRY_END, b"     ")
_CLOSING = re.compile(r"(?:[!-/:-@\[-^`{-~]|。|！|？|）|」|”|’|»|؟|।){1,4}".encode())


def add_snippets(
    hits: Sequence[Hit],
    places: Sequence[tuple[Segment, int]],
    sought: SnippetTerms,
    segments: KernelArgs[SegmentArrays],
    scratches: KernelArgs[Scratch],
) -> None:
    """Give each hit its snippet. A place is its segment and its address."""
    chooser, place = SectionChooser(sought, segments, scratches), place_excerpt.sized(_STEPS * len(hits))
    for hit, (segment, address) in zip(hits, places, strict=True):
        page = address & PAGE_MASK
        hit.has_saved_text = bool(segment.number(HAS_SAVED_TEXT, page))
        if (longest := segment.number(MAX_SNIPPET, page)) == 0:
            continue
        try:
            stored = segment.text(page)
            position = chooser.open_section(hit, segment, address, stored)
            if position is None and (summary := stored.description(MAX_BYTES) or _alt_text_if_alone(stored)):
                hit.snippet = summary[:MAX_BYTES].translate(_AS_ONE_LINE).decode(errors="ignore")
            else:
                placed = place(segments, address, position or 0, chooser.match_count, sought.terms, scratches)
                _add_snippet(hit, stored, *placed, scratches)
        except (IndexError, ValueError) as error:
            raise damaged(segment.path, "has positions outside its text") from error
        if longest > 0:
            _shorten(hit, longest)


def _add_snippet(
    hit: Hit, stored: PageText, offset: int, limit: int, placement: Placement, scratches: KernelArgs[Scratch]
) -> None:
    """Cut the snippet out of the bytes of the body from `offset` to `limit`."""
    if offset == limit:
        return
    text, scratch = stored.record(offset, limit) + PADDING, scratches[0]
    room = room_for(text)
    spans = scratch.selected if room <= len(scratch.selected) else memoryview(bytearray(4 * room)).cast("i")
    start, end, opens, marks = cut_excerpt.sized(_STEPS)(
        text, spans, tokenize(text, spans), placement, scratches
    )
    if closing := _CLOSING.match(text, end):
        end = closing.end()
    line = text[start:end].translate(_AS_ONE_LINE).decode()
    goes_on = line[-1] not in ".!?。！？؟।" and offset + end < stored.body_size - 1
    hit.snippet = f"{'' if opens else ELLIPSIS}{line}{ELLIPSIS if goes_on else ''}"
    numbers = iter(scratch.found[:marks])
    hit.marks = [*zip(numbers, numbers)]  # noqa: B905


def _shorten(hit: Hit, longest: int) -> None:
    hit.sections = ()
    if longest < len(hit.snippet) + len(hit.heading):
        hit.heading, hit.snippet = "", hit.snippet[:longest]
        hit.marks = [(start, min(end, longest)) for start, end in hit.marks if start < longest]


def _alt_text_if_alone(stored: PageText) -> bytes:
    return b"" if stored.body_size else stored.stored_fields().alt_text
