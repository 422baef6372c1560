"""Chooses the passages of some hits that fit a budget of characters."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from search.mcp.formatter import FormattedPage
from search.mcp.html_lines import Line, escaped, key_of
from search.mcp.markdown import render
from search.results import Hit

_SHARE = 0.5  # of the remaining budget that one passage may take, unless it is the last
_USEFUL_LENGTH = 500  # characters; a passage may take this much even if its share is less
_LEAST_LENGTH = 150  # no further passage is begun with less
_LEAD_IN = 0.25  # of a passage, for the lines before the one that matched
_SECTION_DISCOUNT = 3  # a hit's further section ranks like a hit this many times lower


@dataclass
class Passage:
    link: str
    title: str
    heading: str
    text: str


def best_passages(
    hits: Sequence[Hit], page_of: Callable[[str], FormattedPage | None], budget: int
) -> list[Passage]:
    """Best first. Each is a whole section if that fits, or else the lines around the hit's snippet."""
    passages: list[Passage] = []
    page_of = cache(page_of)
    places = sorted(_places(hits), key=lambda place: place[0])
    for number, (_, hit, link, heading) in enumerate(places, 1):
        if budget < (_LEAST_LENGTH if passages else 1):
            break
        room = budget if number == len(places) else min(budget, max(int(budget * _SHARE), _USEFUL_LENGTH))
        page = page_of(hit.url)
        if page is None or page.document.max_snippet is not None:  # the page limits what may be quoted
            continue
        fragment = link.partition("#")[2] if page.has_section(link.partition("#")[2]) else ""
        lines = page.lines(page.section_range(fragment))
        if text := _around(lines, _line_of_snippet(lines, hit) if link == hit.link else 0, room, hit):
            passages.append(Passage(link, hit.title, heading, text))
            budget -= len(text)
    return passages


def _places(hits: Sequence[Hit]) -> Iterator[tuple[int, Hit, str, str]]:
    for rank, hit in enumerate(hits, 1):
        yield rank, hit, hit.link, hit.heading
        for number, section in enumerate(hit.sections, 1):
            yield rank * number * _SECTION_DISCOUNT, hit, section.link, section.heading


def _line_of_snippet(lines: Sequence[Line], hit: Hit) -> int:
    """The number of the line that has the snippet's first match; 0 if it is not found."""
    keys = [key_of(line.text) for line in lines]
    offset = "".join(keys).find(key_of(hit.snippet.strip("… ")))
    if offset >= 0 and hit.marks:
        offset += len(key_of(hit.snippet[: hit.marks[0][0]].lstrip("… ")))
    for number, key in enumerate(keys):
        if (offset := offset - len(key)) < 0:
            return number
    return 0


def _around(lines: Sequence[Line], centre: int, room: int, hit: Hit) -> str:
    """As many lines around the centre as fit. If even that one is too long, the hit's snippet."""

    def most(count: int, run: Callable[[int], Sequence[Line]], length: float) -> int:
        return bisect_right(range(1, min(count, room) + 1), length, key=lambda n: len(render(run(n))))

    start = centre - most(centre, lambda n: lines[centre - n : centre], room * _LEAD_IN)
    end = start + most(len(lines) - start, lambda n: lines[start : start + n], room)
    if end <= centre:
        return escaped(hit.snippet)[: room + 1].rpartition(" ")[0]
    start -= most(start, lambda n: lines[start - n : end], room)
    return render(lines[start:end])
