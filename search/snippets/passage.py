"""Cuts a hit's snippet out of its stored text. Only the words around the best match are read."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from search.executor.passages import find_passage
from search.executor.registers import Scratch
from search.index.arrayfile import damaged
from search.index.records import ENTRY_END, HEADING_END
from search.index.segment import WORDS_PER_LANDMARK, Segment
from search.results import Hit, Span
from search.shards.shard import Job
from search.snippets.marks import in_characters
from search.text.tokens import word_bounds

LEAD_WORDS = 8  # before the first match, at most
MIN_WORDS = 30
MIN_BYTES = 200  # decides in scripts where a word is one character
MAX_BYTES = 600
ELLIPSIS = "…"

_AS_ONE_LINE = bytes.maketrans(b"\n\r\t" + HEADING_END + ENTRY_END, b"     ")
_SENTENCE_ENDS = (b"\n", b". ", HEADING_END, ENTRY_END, "。".encode())
_CLOSING = re.compile(rb"[^\w\s\x80-\xff]{0,4}")
_IN_FRAGMENT = "!$&'()*+,/:;=?@"


def add_snippets(
    hits: Sequence[Hit], places: Sequence[tuple[Segment, int]], cues: Job, scratch: Scratch
) -> None:
    ranges, program = cues.lookups.zeros(2), array("d", cues.program)
    for hit, (segment, page) in zip(hits, places, strict=True):
        breaks = segment.breaks(page)
        position, passed, count = find_passage.sized(cues.work)(
            segment.kernel_postings, page, breaks, cues.lookups.encoded, ranges, program, scratch
        )
        record = segment.record(page)
        if not count and (summary := record.description or (b"" if record.body else record.alt_text)):
            hit.snippet = summary[:MAX_BYTES].translate(_AS_ONE_LINE).decode(errors="ignore")
            continue
        section_start = breaks[passed // 2 * 2 - 1] if passed >= 2 else 0
        first = max(position - LEAD_WORDS, section_start)
        landmarks = segment.landmarks(page)[first // WORDS_PER_LANDMARK :]
        if not landmarks:
            continue
        text = record.body[landmarks[0] : landmarks[3] if len(landmarks) > 3 else None]
        skipped = first - first % WORDS_PER_LANDMARK
        near = scratch.matches[:count].tolist()
        marked = sorted(
            (start - skipped, end - skipped) for start, end in zip(near[::2], near[1::2], strict=True)
        )
        opens = first == section_start
        try:
            start, end = _excerpt(hit, text, first - skipped, position - skipped, marked, opens)
        except (IndexError, UnicodeDecodeError) as error:
            raise damaged(segment.path, "has positions outside its text") from error
        if landmarks[0] + end < len(record.body) - 1 and hit.snippet[-1] not in ".!?。":
            hit.snippet += ELLIPSIS
        if count:
            hit.heading = record.heading_before(landmarks[0] + start)
            if anchor := record.anchor(passed // 2):
                hit.link = f"{hit.url}#{quote(anchor, safe=_IN_FRAGMENT)}"


def _excerpt(hit: Hit, text: bytes, first: int, best: int, marked: Iterable[Span], opens: bool) -> Span:
    """Set the snippet and its marks, and return its place in `text`. The other places count words."""
    starts, ends = word_bounds(text)
    sentence = max(text.rfind(ending, starts[first], starts[best]) for ending in _SENTENCE_ENDS)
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
    hit.marks = in_characters(
        line,
        [
            (starts[max(low, first)] + shift, ends[min(high - 1, last)] + shift)
            for low, high in marked
            if high > first and low <= last
        ],
    )
    return start, end
