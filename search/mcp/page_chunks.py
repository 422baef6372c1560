"""Splits a stored page, or one section of it, into chunks that fit an agent's context."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from urllib.parse import quote

from search.document import Section
from search.errors import UsageError
from search.mcp.formatter import FormattedPage
from search.mcp.markdown import render
from search.results import SectionLink

MAX_OUTLINE = 60  # sections
MAX_HEADING = 120  # characters

_IN_FRAGMENT = "!$&'()*+,/:;=?@"  # by RFC 3986; executor/labels.py writes the links of hits the same way
_CODE_BLOCK = re.compile(r"^(`{3,}).*\n(?s:.*?)^\1$", re.MULTILINE)


@dataclass
class PageChunk:
    url: str
    title: str
    text: str
    length: int  # of the whole page or section
    next_offset: int | None  # None at the end
    sections: list[SectionLink]  # with the first chunk: the page's sections, or those after the one read


def read_chunk(page: FormattedPage, fragment: str, offset: int, max_chars: int) -> PageChunk:
    document, chosen = page.document, page.section_range(fragment)
    text, others = render(page.lines(chosen)), document.sections[chosen.stop if fragment else 0 :]
    if offset > len(text):
        raise UsageError(f"offset is past the end of the text, which has {len(text)} characters")
    end = _chunk_end(text, offset, max_chars)
    outline = _outline(document.url, others) if offset == 0 else []
    next_offset = end if end < len(text) else None
    return PageChunk(document.url, document.title, text[offset:end], len(text), next_offset, outline)


def _outline(url: str, sections: Sequence[Section]) -> list[SectionLink]:
    """Sections that share an anchor are read together, so only the first of them is listed."""
    headings: dict[str, str] = {}
    for section in sections:
        if section.anchor and section.heading:
            headings.setdefault(section.anchor, section.heading)
    return [
        SectionLink(heading[:MAX_HEADING], f"{url.partition('#')[0]}#{quote(anchor, _IN_FRAGMENT)}")
        for anchor, heading in islice(headings.items(), MAX_OUTLINE)
    ]


def _chunk_end(text: str, offset: int, max_chars: int) -> int:
    """Where the chunk ends: before a code block that it would cut, or after a paragraph, line or word."""
    limit = offset + max_chars
    if limit >= len(text):
        return len(text)
    breaks = (text.rfind(gap, offset + max_chars // 2, limit) + 1 for gap in ("\n\n", "\n", " "))
    end = next(filter(None, breaks), limit)
    cut = (
        block.start() for block in _CODE_BLOCK.finditer(text) if offset < block.start() < end < block.end()
    )
    return next(cut, end)
