"""Decides where a snippet starts and ends, and what is marked in it.

`place_excerpt` tells which bytes of the page to read, and `cut_excerpt` gets them with their tokenizer spans.
"""

from typing import Final

from search.analysis.tokenizer import HEADING_END_BYTE, WORD
from search.executor.lookups import SegmentArrays, breaks_of
from search.executor.passages import TERM_SIZE, WORDS
from search.executor.registers import Scratch
from search.executor.top_docs import PAGE_BITS, PAGE_MASK
from search.index.postings import seek
from search.index.segment import WORDS_PER_OFFSET
from search.jit import Buffer, Kernel, KernelArgs, routine

LEAD_WORDS: Final = 8  # before the first match, at most
MIN_WORDS: Final = 30
MIN_BYTES: Final = 200  # decides in scripts where a word is one character
MAX_BYTES: Final = 600

_REACH: Final = 128  # words; a match that is further from the best one is not shown
_OFFSETS_READ: Final = 3
_NEWLINE, _SPACE, _DOT = b"\n ."

# The first word and the best match, counted from the first word that is read; whether the first word opens a
# sentence; and the numbers used in `scratch.matches`.
Placement = tuple[int, int, bool, int]


@Kernel
def place_excerpt(
    segments: KernelArgs[SegmentArrays],
    address: int,
    best: int,
    count: int,
    terms: Buffer,
    scratches: KernelArgs[Scratch],
) -> tuple[int, int, Placement]:
    """The start and end in the body of the bytes around the position `best`; equal if the page has no words.

    The `count` numbers that `rank_sections` left in `scratch.matches` become (first, last) words of matches.
    """
    segment, page, matches = segments[address >> PAGE_BITS], address & PAGE_MASK, scratches[0].matches
    columns, breaks = segment.columns, breaks_of(segment, page)
    count = _keep_near(matches, count, best, terms)
    passed = seek(breaks, 0, len(breaks), best + 1)
    opening = breaks[passed - 1] + 0 if passed else 0  # of the heading or the text that holds the match
    if passed % 2 == 0 and passed < len(breaks):  # a hit shows its heading anyway, so prefer a match under it
        under = _first_match_under(matches, count, breaks, passed)
        if under >= 0:
            best, opening = under, breaks[passed] + 0
    first = max(opening if best - opening <= MIN_WORDS // 2 else best - LEAD_WORDS, 0)
    skipped = first - first % WORDS_PER_OFFSET
    for i in range(count):
        matches[i] -= skipped
    at, end = (
        columns.word_offset_starts[page] + first // WORDS_PER_OFFSET,
        columns.word_offset_starts[page + 1],
    )
    size = columns.body_sizes[page] + 0
    return (
        columns.word_offsets[at] + 0 if at < end else size,
        columns.word_offsets[at + _OFFSETS_READ] + 0 if at + _OFFSETS_READ < end else size,
        (first - skipped, best - skipped, first == opening, count),
    )


@routine
def _keep_near(matches: Buffer, count: int, position: int, terms: Buffer) -> int:
    near = 0
    for i in range(0, count, 2):
        if abs(matches[i] - position) < _REACH:
            last = matches[i] + terms[TERM_SIZE * matches[i + 1] + WORDS] - 1
            matches[near], matches[near + 1] = matches[i], last
            near += 2
    return near


@routine
def _first_match_under(matches: Buffer, count: int, breaks: Buffer, heading_end: int) -> int:
    """The position of the first match in the first words under a heading, or -1."""
    start = breaks[heading_end] + 0
    end = first = start + MIN_WORDS // 2
    if heading_end + 1 < len(breaks):
        end = first = min(end, breaks[heading_end + 1] + 0)
    for i in range(0, count, 2):
        if start <= matches[i] < first:
            first = matches[i] + 0
    return first if first < end else -1


@Kernel
def cut_excerpt(
    text: Buffer, spans: Buffer, filled: int, placement: Placement, scratches: KernelArgs[Scratch]
) -> tuple[int, int, bool, int]:
    """The start and end in `text`, whether that opens a sentence, and the numbers written to `scratch.found`.

    Those are the marks, in characters, after room for an ellipsis. The end is 0 if the placement is wrong.
    """
    first, best, opens, count = placement
    words = _keep_words(spans, filled)
    if not 0 <= first <= best < words:
        return 0, 0, False, 0
    sentence = _last_sentence_end(text, spans[3 * first] + 0, spans[3 * best] + 0)
    while spans[3 * first] < sentence or spans[3 * best] - spans[3 * first] > MAX_BYTES // 3:
        first, opens = first + 1, spans[3 * first] < sentence
    start = spans[3 * first] + 0
    earliest = max(start - 4, spans[3 * first - 2] + 0 if first else 0)
    while start > earliest and _SPACE < text[start - 1] < 0x7F:  # the word's opening punctuation
        start -= 1
    last = best
    while last + 1 < words and spans[3 * last + 4] < start + MAX_BYTES:
        if last >= first + MIN_WORDS and spans[3 * last + 1] >= start + MIN_BYTES:
            break
        last += 1
    matches = scratches[0].matches
    for i in range(0, count, 2):
        if matches[i + 1] >= first and matches[i] <= last:
            at = 3 * max(matches[i] + 0, first) + 2
            spans[at] = max(spans[at] + 0, spans[3 * min(matches[i + 1] + 0, last) + 1] + 0)
    marks = _write_marks(text, spans[3 * first : 3 * last + 3], start, int(not opens), scratches[0].found)
    return start, spans[3 * last + 1] + 0, opens, marks


@routine
def _keep_words(spans: Buffer, filled: int) -> int:
    """Keep only the spans of words, and count them. A span's third number becomes the end of its mark."""
    kept = 0
    for at in range(0, filled, 3):
        is_word = spans[at + 2] == WORD
        spans[kept], spans[kept + 1], spans[kept + 2] = spans[at], spans[at + 1], 0
        kept += 3 * is_word
    return kept // 3


@routine
def _last_sentence_end(text: Buffer, start: int, end: int) -> int:
    for at in range(end - 1, start - 1, -1):
        is_ideographic_stop = text[at] == 0xE3 and text[at + 1] == 0x80 and text[at + 2] == 0x82
        is_stop = (text[at] == _DOT and text[at + 1] == _SPACE) or is_ideographic_stop
        if is_stop or text[at] == _NEWLINE or text[at] >= HEADING_END_BYTE:
            return at
    return -1


@routine
def _write_marks(text: Buffer, spans: Buffer, done: int, characters: int, marks: Buffer) -> int:
    """Write the marks of these words, joining those that touch. The byte `done` follows `characters`."""
    count = 0
    for at in range(0, len(spans), 3):
        start, end = spans[at] + 0, spans[at + 2] + 0
        if end > done:
            if start > done or not count:
                characters += _characters(text, done, start)
                marks[count], count, done = characters, count + 2, start
            characters += _characters(text, done, end)
            marks[count - 1], done = characters, end
    return count


@routine
def _characters(text: Buffer, start: int, end: int) -> int:
    count = 0
    for at in range(start, end):
        count += text[at] & 0xC0 != 0x80
    return count
