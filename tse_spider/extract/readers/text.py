"""Read plain text."""

import re

from search.document import Section
from tse_spider.extract.content import Content
from tse_spider.extract.strings import BREAK, collapsed, lines, one_line, storable

_BLANK_LINE = re.compile(r"\n[ \t\r\f]*+\n|\r\r")
_FROM_FIRST_WORD = re.compile(r"[^\W_][^\r\n]*")


def read_text(text: str) -> Content:
    """A paragraph is a block, so that a phrase is found across wrapped lines."""
    text = storable(text)
    body = lines(collapsed(_BLANK_LINE.sub(BREAK, text)))
    return Content(title=first_line(text), sections=[Section(text=body)] if body else [], filetype="txt")


def first_line(text: str) -> str:
    """The first that holds a word, to stand for a title."""
    line = _FROM_FIRST_WORD.search(text)
    return one_line(line[0]).rstrip(" =*#-") if line else ""
