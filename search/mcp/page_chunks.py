"""Splits a stored page, or one section of it, into chunks that fit an agent's context."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from urllib.parse import quote, unquote

from search.document import Document, Section
from search.errors import UsageError

MAX_OUTLINE = 60  # sections
MAX_HEADING = 120  # characters


@dataclass
class SectionLink:
    heading: str
    link: str


@dataclass
class PageChunk:
    url: str
    title: str
    text: str
    length: int  # of the whole page or section
    next_offset: int | None  # None at the end
    sections: list[SectionLink]  # with the first chunk: the page's sections, or those after the one read


def read_chunk(document: Document, fragment: str, offset: int, max_chars: int) -> PageChunk:
    chosen, others = _split_at(document.sections, unquote(fragment))
    text = "\n\n".join(filter(None, map(_as_markdown, chosen)))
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
        SectionLink(heading[:MAX_HEADING], f"{url}#{quote(anchor, safe='=')}")
        for anchor, heading in islice(headings.items(), MAX_OUTLINE)
    ]


def _split_at(sections: Sequence[Section], anchor: str) -> tuple[Sequence[Section], Sequence[Section]]:
    """The sections to read, and those to list. A section with no anchor belongs to the one before it."""
    if not anchor:
        return sections, sections
    start = next((index for index, section in enumerate(sections) if section.anchor == anchor), None)
    if start is None:
        raise UsageError(f"the page has no section #{anchor}; read it without a fragment to list them")
    end = start + 1
    while end < len(sections) and sections[end].anchor in ("", anchor):
        end += 1
    return sections[start:end], sections[end:]


def _as_markdown(section: Section) -> str:
    return f"## {section.heading}\n{section.text}".rstrip() if section.heading else section.text


def _chunk_end(text: str, offset: int, max_chars: int) -> int:
    """Where the chunk ends: after a line or a word, if one ends in its second half."""
    end = offset + max_chars
    if end >= len(text):
        return len(text)
    breaks = (text.rfind(gap, offset + max_chars // 2, end) + 1 for gap in "\n ")
    return next(filter(None, breaks), end)
