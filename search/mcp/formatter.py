"""Formats stored pages for the tools, and remembers the latest ones."""

from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote

from search.document import Document, Section
from search.errors import UsageError
from search.mcp.html_lines import Line
from search.mcp.markdown import formatted_sections

_CACHED_PAGES = 16


@dataclass(slots=True)
class FormattedPage:
    document: Document
    sections: list[list[Line]]  # one for each of the document's

    def has_section(self, fragment: str) -> bool:
        return any(section.anchor == unquote(fragment) for section in self.document.sections)

    def section_range(self, fragment: str) -> range:
        """The sections that a fragment names: those with its anchor, and any without one after them."""
        sections, anchor = self.document.sections, unquote(fragment)
        if not anchor:
            return range(len(sections))
        start = next((index for index, section in enumerate(sections) if section.anchor == anchor), None)
        if start is None:
            raise UsageError(f"the page has no section #{anchor}; read it without a fragment to list them")
        end = start + 1
        while end < len(sections) and sections[end].anchor in ("", anchor):
            end += 1
        return range(start, end)

    def lines(self, sections: range) -> list[Line]:
        return [line for number in sections for line in self.sections[number]]


def format_page(document: Document, html: str) -> FormattedPage:
    """`html` is the page's original, or empty if there is none."""
    text = tuple((section.anchor, section.heading, section.text) for section in document.sections)
    return FormattedPage(document, _format(document.url, text, html))


@lru_cache(_CACHED_PAGES)
def _format(url: str, sections: tuple[tuple[str, str, str], ...], html: str) -> list[list[Line]]:
    return formatted_sections(Document(url, sections=[Section(*section) for section in sections]), html)
