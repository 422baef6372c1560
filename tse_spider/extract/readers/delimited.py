"""The reader of CSV and TSV files. Each row becomes one line of text."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterator
from html import escape
from io import StringIO
from itertools import islice

from tse_spider.extract.content import Content, RawDocument
from tse_spider.extract.readers.converted import read_file, table_html

_DELIMITERS = "\t;,|"  # on a tie, the one that is rarer in ordinary text comes first
_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 200_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[ \t]*[\r\n]+', re.IGNORECASE)
_URL = re.compile(r"https?://\S+")

csv.field_size_limit(sys.maxsize)  # the size of the file is limited


def read(document: RawDocument) -> Content:
    text = document.text().rstrip("\x1a")
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
    delimiter = hint[1] if hint and hint[1] in _DELIMITERS else _delimiter_of(text[:_SAMPLE_CHARACTERS])
    rows = ([_cell(value.strip()) for value in row] for row in _rows(text, delimiter))
    return read_file(document, table_html(rows, header_rows=1), {})


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _delimiter_of(sample: str) -> str:
    """The one that splits the most rows into the same number of cells."""

    def evenly_split_rows(delimiter: str) -> int:
        widths = Counter(len(row) for row in islice(_rows(sample, delimiter), _SAMPLE_ROWS) if len(row) > 1)
        return max(widths.values(), default=0)

    return max(_DELIMITERS, key=evenly_split_rows)


def _cell(value: str) -> str:
    text = escape(value)
    return f'<a href="{text}">{text}</a>' if _URL.fullmatch(value) else text
