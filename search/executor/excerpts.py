"""Decides where a snippet starts and ends, and what is marked in it.

`place_excerpt` tells which bytes of the page to read, and `cut_excerpts` gets them with their tokens.
"""

from typing import Final

from search.analysis.tokenizer import FIELD_END_BYTE, HEADING_END_BYTE, PADDING, WORD, code_point
from search.executor import hit_rows as hit
from search.executor.labels import write_byte
from search.executor.lookups import SegmentArrays, breaks_of
from search.executor.passages import TERM_SIZE, WORDS
from search.index.columns import WORDS_PER_OFFSET
from search.index.packed import number_at
from search.index.postings import seek
from search.jit import Buffer, Kernel, forward, routine

LEAD_WORDS: Final = 8  # before the first match, at most
MIN_WORDS: Final = 30
MIN_BYTES: Final = 200  # decides in scripts where a word is one character
MAX_BYTES: Final = 600

_REACH: Final = 128  # words; a match that is further from the best one is not shown
_PADDING_BYTES: Final = len(PADDING)
_NEWLINE, _SPACE, _DOT, _UNDERSCORE = b"\n ._"
_LINE_BREAKS: Final = tuple(b"\n\r\t")
_ELLIPSIS: Final = tuple("…".encode())
_SENTENCE_ENDS: Final = tuple(map(ord, ".!?。！？؟।"))
_CLOSING_SIGNS: Final = tuple(map(ord, "。！？）」”’»؟।"))  # besides those of ASCII
_MAX_CLOSING_SIGNS: Final = 4

ROOM_PER_LINE: Final = 2 * len(_ELLIPSIS) + 1  # besides the bytes that were read


@routine
def place_excerpt(
    segment: SegmentArrays, page: int, best: int, matches: Buffer, terms: Buffer, row: Buffer
) -> None:
    """Note in a hit's row which bytes are around the position `best`, and which of their words match.

    `matches` has (position, snippet term) pairs. No bytes are to be read if the page has no words.
    """
    columns, breaks, found = segment.columns, breaks_of(segment, page), best
    passed = seek(breaks, 0, len(breaks), best + 1)
    opening = breaks[passed - 1] + 0 if passed else 0  # of the heading or the text that holds the match
    if passed % 2 == 0 and passed < len(breaks):  # a hit shows its heading anyway, so prefer a match under it
        under = _first_match_under(matches, breaks, passed)
        if 0 <= under < found + _REACH:
            best, opening = under, breaks[passed] + 0
    first = max(opening if best - opening <= MIN_WORDS // 2 else best - LEAD_WORDS, 0)
    skipped = first - first % WORDS_PER_OFFSET
    row[hit.FIRST_WORD], row[hit.BEST_WORD] = first - skipped, best - skipped
    row[hit.OPENS] = int(first == opening)
    for word in range(hit.WORDS_READ):
        row[hit.MATCH_ENDS + word] = 0
    for i in range(0, len(matches), 2):
        word = matches[i] - skipped
        if abs(matches[i] - found) < _REACH and word < hit.WORDS_READ:
            at = hit.MATCH_ENDS + max(word, 0)
            row[at] = max(row[at], word + terms[TERM_SIZE * matches[i + 1] + WORDS])
    at, end = (
        columns.word_offset_starts[page] + first // WORDS_PER_OFFSET,
        columns.word_offset_starts[page + 1],
    )
    size = columns.body_sizes[page] + 0
    row[hit.OFFSET] = number_at(columns.word_offsets, at + 0) if at < end else size
    at += hit.OFFSETS_READ
    row[hit.LIMIT] = number_at(columns.word_offsets, at) if at < end else size


@routine
def _first_match_under(matches: Buffer, breaks: Buffer, heading_end: int) -> int:
    """The position of the first match in the first words under a heading, or -1."""
    start = breaks[heading_end] + 0
    end = first = start + MIN_WORDS // 2
    if heading_end + 1 < len(breaks):
        end = first = min(end, breaks[heading_end + 1] + 0)
    for i in range(0, len(matches), 2):
        if start <= matches[i] < first:
            first = matches[i] + 0
    return first if first < end else -1


@Kernel
def cut_excerpts(buffers: tuple[Buffer, Buffer, Buffer, Buffer, Buffer, Buffer]) -> int:
    """Write each hit's snippet to `lines`, followed by FIELD_END_BYTE, and return the bytes written.

    `texts` has the bytes that were read for each hit, with PADDING after each, and `spans` has its tokens.
    A snippet is empty if the row does not fit the text. `marks` gets slices of the snippets' characters.
    """
    texts, lengths, spans, rows, lines, marks = forward(buffers)
    offset = read = marked = written = 0
    for number in range(len(lengths)):
        text, own = texts[offset : offset + lengths[number] + _PADDING_BYTES], spans[read:]
        used, words = _keep_words(own, offset, len(text))
        offset, read = offset + len(text), read + used
        row = rows[number * hit.HIT_SIZE : (number + 1) * hit.HIT_SIZE]
        start, end, opens, count = _cut(text, own[: 3 * min(words, hit.WORDS_READ)], row, marks[marked:])
        if start < end:
            end, ends_sentence = _after_closing_signs(text, end)
            goes_on = not ends_sentence and row[hit.OFFSET] + end < row[hit.BODY_SIZE] - 1
            written = _write_line(lines, written, text[start:end], opens, goes_on)
        marked, written = marked + count, write_byte(lines, written, FIELD_END_BYTE)
        row[hit.MARKS_END] = marked // 2
    return written


@routine
def _after_closing_signs(text: Buffer, end: int) -> tuple[int, bool]:
    """Extend a snippet over the punctuation after its last word. Also tells whether that ends a sentence."""
    ends_sentence = False
    for _ in range(_MAX_CLOSING_SIGNS):
        code, after = code_point(text, end)
        is_alphanumeric = 0x61 <= code | 0x20 <= 0x7A or 0x30 <= code <= 0x39 or code == _UNDERSCORE
        if not ((_SPACE < code < 0x7F and not is_alphanumeric) or code in _CLOSING_SIGNS):
            break
        end, ends_sentence = after, code in _SENTENCE_ENDS
    return end, ends_sentence


@routine
def _write_line(lines: Buffer, at: int, excerpt: Buffer, opens: bool, goes_on: bool) -> int:
    at = at if opens else _write_ellipsis(lines, at)
    line = lines[at : at + len(excerpt)]
    for i in range(len(line)):
        byte = excerpt[i] + 0
        line[i] = _SPACE if byte >= HEADING_END_BYTE or byte in _LINE_BREAKS else byte
    return _write_ellipsis(lines, at + len(line)) if goes_on else at + len(line)


@routine
def _write_ellipsis(lines: Buffer, at: int) -> int:
    for byte in _ELLIPSIS:
        at = write_byte(lines, at, byte)
    return at


@routine
def _cut(text: Buffer, spans: Buffer, row: Buffer, marks: Buffer) -> tuple[int, int, bool, int]:
    first, best, opens, words = row[hit.FIRST_WORD], row[hit.BEST_WORD], row[hit.OPENS] > 0, len(spans) // 3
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
    for word in range(last + 1):
        if row[hit.MATCH_ENDS + word] > first:
            at, final = 3 * max(word, first) + 2, min(row[hit.MATCH_ENDS + word] - 1, last)
            spans[at] = max(spans[at] + 0, spans[3 * final + 1] + 0)
    count = _write_marks(text, spans[3 * first : 3 * last + 3], start, int(not opens), marks)
    return start, spans[3 * last + 1] + 0, opens, count


@routine
def _keep_words(spans: Buffer, offset: int, length: int) -> tuple[int, int]:
    """Of the spans of one text, keep those of words. Returns the numbers read, and the count of words.

    A kept span is counted from the text's `offset`, and its third number becomes the end of its mark.
    """
    read = kept = 0
    while read < len(spans) and spans[read] < offset + length:
        is_word = spans[read + 2] == WORD
        spans[kept], spans[kept + 1], spans[kept + 2] = spans[read] - offset, spans[read + 1] - offset, 0
        read, kept = read + 3, kept + 3 * is_word
    return read, kept // 3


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
