"""The saved text of a page, with the query's matches marked."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from search.document import Document
from search.results import Hit
from search.web.responses import HighlightedText

_QUOTED_CHARACTERS = 60


@dataclass(slots=True)
class HighlightedSection:
    anchor: str
    heading: HighlightedText
    body: HighlightedText

    @property
    def matches(self) -> int:
        return len(self.heading.marks) + len(self.body.marks)


class SavedText:
    def __init__(self, document: Document, highlight: Callable[[str], HighlightedText]) -> None:
        self.title = highlight(document.title or document.url)
        self.sections = [
            HighlightedSection(section.anchor, highlight(section.heading), highlight(section.text))
            for section in document.sections
        ]
        if self.sections and self.sections[0].heading.text == document.title:
            self.sections[0].heading = highlight("")

    def match_number(self, anchor: str, quote: str) -> int:
        """The number, from 0, of the match that a hit showed. See `passage_quote`.

        If the quote is not found, it is the first match in or after the section with that anchor.
        """
        pattern = re.compile(r"\s+".join(map(re.escape, quote.split())))
        first = next((i for i, section in enumerate(self.sections) if section.anchor == anchor), 0)
        number = len(self.title.marks) + sum(section.matches for section in self.sections[:first])
        fallback = number if first else 0
        for section in self.sections[first:]:
            starts = [start for start, _ in section.heading.marks]
            starts += [len(section.heading.text) + 1 + start for start, _ in section.body.marks]
            text = f"{section.heading.text}\n{section.body.text}"
            for start in starts:
                if quote and pattern.match(text, start):
                    return number
                number += 1
        return min(fallback, max(number - 1, 0))


def passage_quote(hit: Hit) -> str:
    """The snippet from its first match on: enough text to find that passage in the saved text."""
    start = hit.marks[0][0] if hit.marks else len(hit.snippet)
    return hit.snippet[start : start + _QUOTED_CHARACTERS].partition("…")[0].strip()
