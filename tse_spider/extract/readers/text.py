"""The plain text reader."""

import re

from search.document import Section
from tse_spider.extract.content import Content, RawDocument
from tse_spider.extract.strings import BREAK, collapsed, first_line, lines, storable

_BLANK_LINE = re.compile(r"\n[ \t\r\f]*+\n|\r\r")


def read(document: RawDocument) -> Content:
    """Each paragraph becomes one line, so that a phrase is found across wrapped lines."""
    text = storable(document.text())
    body = lines(collapsed(_BLANK_LINE.sub(BREAK, text)))
    return Content(title=first_line(text), sections=[Section(text=body)] if body else [])
