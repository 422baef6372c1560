"""Splits UTF-8 text into spans: words, the parts of words, and identifiers made of several words.

    config.maxPool_size   WORD config, WORD maxPool, PART max, PART Pool, WORD size,
                          IDENTIFIER maxPool_size, IDENTIFIER config.maxPool_size

Only words and verbatim terms take up a position; the others share that of the word before them.
Bytes that UTF-8 never uses give a text its structure, so no content needs escaping.
"""

from typing import Final

from search.analysis.characters import (
    CLASSES,
    DIGIT,
    LOWER,
    MARK,
    SYLLABLE,
    UNKNOWN,
    UPPER,
    classify,
)
from search.jit import Buffer, Kernel, routine

WORD: Final = 0
VERBATIM: Final = 1
PART: Final = 2
IDENTIFIER: Final = 3
FIELD_END: Final = 4

VERBATIM_BYTE: Final = 0xFC  # the bytes after it, up to the next of these four bytes, are one term
HEADING_END_BYTE: Final = 0xFD
ENTRY_END_BYTE: Final = 0xFE
FIELD_END_BYTE: Final = 0xFF
PADDING: Final = b"\xfe" * 8  # ends every text, so that kernels may look ahead without checking

MAX_WORD_BYTES: Final = 96  # a longer run of letters is several words
MAX_IDENTIFIER_BYTES: Final = 128

_ASCII = bytes(range(128))
_SPACE, _HASH, _PLUS, _DASH, _DOT, _COLON, _UNDERSCORE = b" #+-.:_"


def tokenize(text: bytes, spans: Buffer) -> int:
    """Write (start, end, kind) triples to a memoryview of int32, and return the count of numbers written.

    `text` ends with PADDING, and `spans` has room for `room_for(text)` numbers.
    """
    at, filled = _tokenize.sized(len(text))(text, CLASSES, spans, 0, 0)
    if at < len(text) - len(PADDING):
        classify(text[at:].translate(None, _ASCII).decode(errors="ignore"))
        at, filled = _tokenize.sized(len(text))(text, CLASSES, spans, at, filled)
    return filled  # incomplete only if the text is not UTF-8


def room_for(text: bytes) -> int:
    return 6 * len(text)


@Kernel
def _tokenize(text: Buffer, classes: Buffer, spans: Buffer, at: int, filled: int) -> tuple[int, int]:
    """Returns the offsets reached in `text` and `spans`. It stops early at a character not in `classes`."""
    size = len(text) - 8
    settled = at, filled  # where tokenizing can resume
    name_start = path_start = -1  # a name joins words with _, and a path joins names with . - or ::
    while at < size:
        start = at
        if text[at] == _SPACE:
            at += 1
            continue
        if text[at] >= VERBATIM_BYTE:
            at, filled = _tokenize_structure(text, at, spans, filled)
            settled = at, filled
            continue
        first, at = _character(text, at, classes)
        if first == UNKNOWN:
            return settled
        if first < SYLLABLE:
            continue
        if first == SYLLABLE:
            at = _skip_marks(text, at, classes)
            filled = _emit(spans, filled, start, at, WORD)
            continue

        letters_end, has_parts = _word_end(text, start, at, first, classes)
        at = _symbols_end(text, letters_end, classes)
        filled = _emit(spans, filled, start, at, WORD)
        if has_parts or at > letters_end:
            filled = _split_word(text, start, letters_end, classes, spans, filled)
        if text[at] == _SPACE and path_start < 0 and start > 0 and text[start - 1] == _SPACE:
            at += 1
            continue

        if name_start < 0:
            name_start = _name_start(text, start)
        if path_start < 0:
            path_start = _path_start(text, name_start)
        name_end = _skip_underscores(text, at)
        if name_end > at and _starts_word(text, name_end, classes):
            continue
        if name_end - name_start > at - start:
            filled = _emit_identifier(spans, filled, name_start, name_end)
        if not _path_goes_on(text, name_end, classes):
            if path_start < name_start:
                filled = _emit_identifier(spans, filled, path_start, name_end)
            path_start = -1
        name_start = -1
    return at, filled


@routine
def _emit(spans: Buffer, filled: int, start: int, end: int, kind: int) -> int:
    spans[filled] = start
    spans[filled + 1] = end
    spans[filled + 2] = kind
    return filled + 3


@routine
def _emit_identifier(spans: Buffer, filled: int, start: int, end: int) -> int:
    return filled if end - start > MAX_IDENTIFIER_BYTES else _emit(spans, filled, start, end, IDENTIFIER)


@routine
def _tokenize_structure(text: Buffer, at: int, spans: Buffer, filled: int) -> tuple[int, int]:
    end = at + 1
    if text[at] == FIELD_END_BYTE:
        return end, _emit(spans, filled, at, end, FIELD_END)
    if text[at] != VERBATIM_BYTE:
        return end, filled
    while text[end] < VERBATIM_BYTE:
        end += 1
    return end, _emit(spans, filled, at + 1, end, VERBATIM)


@routine
def code_point(text: Buffer, at: int) -> tuple[int, int]:
    """The character here, and where the next one starts. A byte that gives structure reads as a space."""
    code: int = text[at] + 0
    end = at + 1
    if code >= 0xF8:
        return _SPACE, end
    if code >= 0x80:
        width = 2 + (code >= 0xE0) + (code >= 0xF0)
        code &= 0x7F >> width
        while end < at + width:
            code = code << 6 | text[end] & 0x3F
            end += 1
    return code, end


@routine
def _character(text: Buffer, at: int, classes: Buffer) -> tuple[int, int]:
    """The class of the character here, and where the next one starts."""
    code, end = code_point(text, at)
    return classes[code] + 0, end


@routine
def _starts_word(text: Buffer, at: int, classes: Buffer) -> bool:
    return _character(text, at, classes)[0] >= LOWER


@routine
def _skip_marks(text: Buffer, at: int, classes: Buffer) -> int:
    while True:
        kind, after = _character(text, at, classes)
        if kind != MARK:
            return at
        at = after


@routine
def _word_end(text: Buffer, start: int, at: int, first: int, classes: Buffer) -> tuple[int, bool]:
    """Find the end of a word, and whether it mixes cases, or letters and digits."""
    later = 0  # a bit for each class after the first character
    limit = start + MAX_WORD_BYTES
    while at < limit:
        run_start = at = max(at, 0)
        while 0x61 <= text[at] <= 0x7A and at < limit:  # a to z
            at += 1
        later |= (at > run_start) << LOWER
        if text[at] == _SPACE or at == limit:
            break
        kind, after = _character(text, at, classes)
        if kind < LOWER and kind != MARK:
            break
        later |= 1 << kind
        at = after
    seen = later | 1 << first
    camel_case = later >> UPPER & seen >> LOWER & 1
    alphanumeric = seen >> DIGIT & (seen >> LOWER | seen >> UPPER) & 1
    return at, camel_case | alphanumeric != 0


@routine
def _symbols_end(text: Buffer, at: int, classes: Buffer) -> int:
    """Extend a word over the symbols of C++ or C#."""
    if text[at] == _PLUS and text[at + 1] == _PLUS:
        return at + 2
    if text[at] == _HASH and not _starts_word(text, at + 1, classes):
        return at + 1
    return at


@routine
def _split_word(text: Buffer, start: int, end: int, classes: Buffer, spans: Buffer, filled: int) -> int:
    """Emit the parts of camelCase, HTMLParser or sqlite3. Digits and single letters are not parts."""
    part_start = start
    opening, at = _character(text, start, classes)
    previous = opening
    while at < end:
        kind, after = _character(text, at, classes)
        if kind != MARK:
            capital_starts_word = kind == UPPER and (
                previous != UPPER or (_character(text, after, classes)[0] == LOWER and after + 1 < end)
            )
            if capital_starts_word or (kind == DIGIT) != (previous == DIGIT):
                if opening != DIGIT and at - part_start > 1:
                    filled = _emit(spans, filled, part_start, at, PART)
                part_start, opening = at, kind
            previous = kind
        at = after
    if part_start == start or (opening != DIGIT and end - part_start > 1):
        filled = _emit(spans, filled, part_start, end, PART)
    return filled


@routine
def _name_start(text: Buffer, at: int) -> int:
    while at > 0 and text[at - 1] == _UNDERSCORE:
        at -= 1
    return at


@routine
def _path_start(text: Buffer, at: int) -> int:
    """Extend a path back over the two dashes of a command-line option."""
    dashes = at >= 2 and text[at - 1] == _DASH and text[at - 2] == _DASH
    return at - 2 if dashes and (at == 2 or not 0x2D <= text[at - 3] <= 0x7A or text[at - 3] == 0x5B) else at


@routine
def _skip_underscores(text: Buffer, at: int) -> int:
    while text[at] == _UNDERSCORE:
        at += 1
    return at


@routine
def _path_goes_on(text: Buffer, at: int, classes: Buffer) -> bool:
    if text[at] == _COLON and text[at + 1] == _COLON:
        at += 1
    elif text[at] != _DOT and text[at] != _DASH:
        return False
    return _starts_word(text, _skip_underscores(text, at + 1), classes)
