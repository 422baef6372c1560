"""Repairs the text that PDFium gives for a page, and finds a page's heading."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from math import hypot
from statistics import median_low

import pypdfium2 as pdfium
from pypdfium2 import raw

from tse_spider.extract.strings import one_line, storable

_LINE_END_HYPHEN = "[\x02\ufffe]"  # PDFium's marks for a hyphen at the end of a line
_SPLIT_WORD = re.compile(rf"(?<!\w)(\w{{1,40}}+){_LINE_END_HYPHEN}(\w{{1,40}})")
_CONTROLS = re.compile("[\x01-\x08\x0e-\x1f]")  # glyphs without a known character
_RTL_LETTER = "[\u0591-\u05f2\u0620-\u065f\u066e-\u06d3\u06d5-\u06ed\ufb1d-\ufdff\ufe70-\ufefc]"
_RTL_WORD = re.compile(f"{_RTL_LETTER}+")
_RTL_RUN = re.compile(f"{_RTL_LETTER}+(?: {_RTL_LETTER}+)*")
_LINE = re.compile(r"[^\W_][^\r\n]*")
_PAGE_NUMBER = re.compile(r"(?:\w+\.? )?\d+(?: ?(?:\w{1,3}|/) ?\d+)?\W*|[\d\W]*")
_HEADING_LINES = 3
_MAX_LINES = 200  # of a page, in which the heading is sought
_LARGE = 1.15  # times the usual font size


def clean(text: str) -> str:
    return _CONTROLS.sub(" ", re.sub(_LINE_END_HYPHEN, "", storable(text)))


def hyphenated_words(text: str) -> Iterator[str]:
    """The words that are split at the end of a line, with their hyphen, which may belong to them."""
    if "\x02" in text or "\ufffe" in text:
        yield from (f"{start}-{end}" for start, end in _SPLIT_WORD.findall(text))


def text_in_reading_order(page: pdfium.PdfTextPage) -> str:
    """The page's text. PDFium returns many Arabic and Hebrew words backwards, which their positions show."""
    text: str = page.get_text_range()
    if text.isascii() or not _RTL_WORD.search(text):
        return text

    def ordered(run: re.Match[str]) -> str:
        words = []
        for word in _RTL_WORD.finditer(run.string, *run.span()):
            (x, y, *_), (last_x, last_y, *_) = (page.get_charbox(at) for at in (word.start(), word.end() - 1))
            words.append((-x, word[0][::-1] if last_x - x > abs(last_y - y) else word[0]))
        return " ".join(word for _, word in sorted(words))

    return _RTL_RUN.sub(ordered, _characters(page))


def heading_of(page: pdfium.PdfTextPage, text: str) -> str:
    """The lines in the largest type, or else the first line that is not a page number."""
    found = (line for line in _LINE.finditer(text) if not _PAGE_NUMBER.fullmatch(line[0].strip()))
    if not (lines := list(islice(found, _MAX_LINES))):
        return ""
    sizes = [
        _font_size(page, line.start() + line[0][1:2].isalnum()) for line in lines
    ]  # past a large initial
    largest = max(sizes)
    if largest < _LARGE * median_low(sizes):
        return one_line(clean(lines[0][0]))
    runs = groupby(zip(sizes, lines, strict=True), key=lambda pair: pair[0] >= largest / 1.05)
    run = next(run for is_large, run in runs if is_large)
    return one_line(clean(" ".join(line[0] for _, line in islice(run, _HEADING_LINES))))


def _characters(page: pdfium.PdfTextPage) -> str:
    """The text with one character for each that PDFium counts, so that positions agree."""
    return "".join(chr(min(raw.FPDFText_GetUnicode(page, at), 0x10FFFF)) for at in range(page.count_chars()))


def _font_size(page: pdfium.PdfTextPage, position: int) -> float:
    """The size at which a character of the text is drawn."""
    index, matrix = raw.FPDFText_GetCharIndexFromTextIndex(page, position), raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(page, index, matrix)
    return float(raw.FPDFText_GetFontSize(page, index) * hypot(matrix.c, matrix.d))
