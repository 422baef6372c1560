"""Cuts a hit's snippet out of its stored text. Only the words around the best match are read."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from search.analysis.tokens import word_bounds
from search.executor.lookups import SegmentArrays
from search.executor.passages import SnippetTerms
from search.executor.registers import Scratch
from search.index.arrayfile import damaged
from search.index.fields import HAS_SAVED_TEXT, MAX_SNIPPET
from search.index.page_text import PageText
from search.index.segment import WORDS_PER_OFFSET, Segment
from search.index.stored_fields import ENTRY_END, HEADING_END
from search.jit import KernelArgs
from search.results import Hit, Span
from search.snippets.highlight import in_characters
from search.snippets.sections import SectionChooser

LEAD_WORDS = 8  # before the first match, at most
MIN_WORDS = 30
MIN_BYTES = 200  # decides in scripts where a word is one character
MAX_BYTES = 600
ELLIPSIS = "…"

_AS_ONE_LINE = bytes.maketrans(b"\n\r\t" + HEADING_END + ENTRY_END, b"     ")
_LAST_SENTENCE_END = re.compile(rb"(?s).*([\n%b%b]|\. |%b)" % (HEADING_END, ENTRY_END, "。".encode()))
_CLOSING = re.compile(r"(?:[!-/:-@\[-^`{-~]|。|！|？|）|」|”|’|»|؟|।){0,4}".encode())


def add_snippets(
    hits: Sequence[Hit],
    places: Sequence[tuple[Segment, int, int]],
    sought: SnippetTerms,
    segments: KernelArgs[SegmentArrays],
    scratches: KernelArgs[Scratch],
) -> None:
    """Give each hit its snippet. A place is its segment, that segment's index in `segments`, and its page."""
    chooser = SectionChooser(sought, segments, scratches)
    for hit, (segment, number, page) in zip(hits, places, strict=True):
        hit.has_saved_text = bool(segment.number(HAS_SAVED_TEXT, page))
        if (longest := segment.number(MAX_SNIPPET, page)) == 0:
            continue
        try:
            stored = segment.text(page)
            position = chooser.open_section(hit, segment, number, page, stored)
            if position is None and (summary := stored.description(MAX_BYTES) or _alt_text_if_alone(stored)):
                hit.snippet = summary[:MAX_BYTES].translate(_AS_ONE_LINE).decode(errors="ignore")
            else:
                _add_snippet(hit, segment, page, stored, position or 0, chooser.matches_near(position or 0))
        except (IndexError, ValueError) as error:
            raise damaged(segment.path, "has positions outside its text") from error
        if longest > 0:
            hit.sections = ()
        if 0 < longest < len(hit.snippet) + len(hit.heading):
            hit.heading, hit.snippet = "", hit.snippet[:longest]
            hit.marks = [(start, min(end, longest)) for start, end in hit.marks if start < longest]


def _add_snippet(
    hit: Hit, segment: Segment, page: int, stored: PageText, best: int, matches: list[Span]
) -> None:
    """Set a hit's snippet to the passage at the position `best`."""
    breaks = segment.breaks(page)
    passed = bisect_right(breaks, best)
    opening = breaks[passed - 1] if passed else 0  # of the heading or the text that holds the match
    if matches and passed % 2 == 0:  # a hit shows its heading anyway, so prefer a match right under it
        text_start = breaks[passed]
        text_end = min([*breaks[passed + 1 : passed + 2], text_start + MIN_WORDS // 2])
        if under := [start for start, _ in matches if text_start <= start < text_end]:
            best, opening = under[0], text_start
    first = opening if best - opening <= MIN_WORDS // 2 else best - LEAD_WORDS
    word_offsets = segment.word_offsets(page)[first // WORDS_PER_OFFSET :]
    if not word_offsets:
        return
    text = stored.body(word_offsets[0], word_offsets[3] if len(word_offsets) > 3 else stored.body_size)
    skipped = first - first % WORDS_PER_OFFSET
    marked = [(start - skipped, end - skipped) for start, end in matches if end > first]
    end = _excerpt(hit, text, first - skipped, best - skipped, marked, first == opening)
    if word_offsets[0] + end < stored.body_size - 1 and hit.snippet[-1] not in ".!?。！？؟।":
        hit.snippet += ELLIPSIS


def _alt_text_if_alone(stored: PageText) -> bytes:
    return b"" if stored.body_size else stored.stored_fields().alt_text


def _excerpt(hit: Hit, text: bytes, first: int, best: int, marked: Iterable[Span], opens: bool) -> int:
    """Set the snippet and its marks, and return where it ends in `text`. The arguments count words."""
    starts, ends = word_bounds(text)
    ending = _LAST_SENTENCE_END.match(text, starts[first], starts[best])
    sentence = ending.start(1) if ending else -1
    while starts[first] < sentence or starts[best] - starts[first] > MAX_BYTES // 3:
        first, opens = first + 1, starts[first] < sentence
    start = starts[first]
    while start > max(starts[first] - 4, ends[first - 1] if first else 0) and 0x20 < text[start - 1] < 0x7F:
        start -= 1  # the word's opening punctuation
    last = max(first + MIN_WORDS, bisect_left(ends, start + MIN_BYTES))
    last = max(min(last, bisect_left(ends, start + MAX_BYTES) - 1), best)
    end = closing.end() if (closing := _CLOSING.match(text, ends[last])) else ends[last]

    opening = b"" if opens else ELLIPSIS.encode()
    line = opening + text[start:end].translate(_AS_ONE_LINE)
    shift = len(opening) - start
    hit.snippet = line.decode()
    shown = [(max(low, first), min(high - 1, last)) for low, high in marked if high > first and low <= last]
    hit.marks = in_characters(line, [(starts[low] + shift, ends[high] + shift) for low, high in shown])
    return end
