"""Result cards: what the search page shows of each hit."""

from collections.abc import Callable
from dataclasses import dataclass

from search.results import Hit
from search.web.responses import HighlightedText, breadcrumbs


@dataclass(slots=True)
class Card:
    hit: Hit
    title: HighlightedText
    target: str  # the URL that the title links to
    section: HighlightedText | None  # the heading, unless it would repeat the title
    snippet: HighlightedText


def card_of(hit: Hit, query: str, mark: Callable[[str], HighlightedText]) -> Card:
    title = mark(hit.title or breadcrumbs(hit.url)[-1])
    whole = HighlightedText(hit.snippet, hit.marks)
    snippet = _without_heading(whole, hit.heading)
    if hit.heading in title.text:
        return Card(hit, title, hit.link, None, snippet)
    if hit.link == hit.url:  # the heading has no anchor to link to, so it stays in the snippet
        return Card(hit, title, hit.url, None, whole)
    # If the title holds the whole query, the visitor wants the top of the page.
    matched_words = sum(len(title.text[start:end].split()) for start, end in title.marks)
    target = hit.url if matched_words >= len(query.split()) else hit.link
    return Card(hit, title, target, mark(hit.heading), snippet)


def _without_heading(snippet: HighlightedText, heading: str) -> HighlightedText:
    """Remove the heading from the start of a snippet, where it may appear with or without its number."""
    openings = (f"{heading} ", f"{heading.rpartition('. ')[2]} ")
    cut = next((len(opening) for opening in openings if snippet.text.startswith(opening)), 0)
    marks = [(max(start - cut, 0), end - cut) for start, end in snippet.marks if end > cut]
    return HighlightedText(snippet.text[cut:], marks)
