"""How a hit is laid out on the page."""

from collections.abc import Callable
from dataclasses import dataclass

from search.results import Hit
from search.web.responses import HighlightedText, breadcrumbs


@dataclass(slots=True)
class Card:
    hit: Hit
    title: HighlightedText
    target: str  # where the title leads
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
    # Whoever asks for a page by its title wants its top.
    matched_words = sum(len(title.text[start:end].split()) for start, end in title.marks)
    target = hit.url if matched_words >= len(query.split()) else hit.link
    return Card(hit, title, target, mark(hit.heading), snippet)


def _without_heading(snippet: HighlightedText, heading: str) -> HighlightedText:
    """A snippet may open with its section's heading, or with what follows the heading's number."""
    openings = (f"{heading} ", f"{heading.rpartition('. ')[2]} ")
    cut = next((len(opening) for opening in openings if snippet.text.startswith(opening)), 0)
    marks = [(max(start - cut, 0), end - cut) for start, end in snippet.marks if end > cut]
    return HighlightedText(snippet.text[cut:], marks)
