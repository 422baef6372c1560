"""Pages that only repeat a part of another, as the page of one message repeats a part of its ticket."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import msgspec

from search.document import text_of
from tse_spider.items import PageItem

SAMPLES = 5  # pages with the same title, apart from a number, that are compared with those that they link to
_NUMBER = re.compile(r"\d+")

LinkedPages = Callable[[str], Iterable[PageItem]]


class Excerpts(msgspec.Struct, frozen=True):
    titles: frozenset[str] = frozenset()  # with 0 for each number, as in "Message 0"

    @classmethod
    def learn(cls, sample: Sequence[PageItem], linked_from: LinkedPages) -> "Excerpts":
        numbered = defaultdict(list)
        for page in sample:
            if _NUMBER.search(page.title):
                numbered[_pattern(page.title)].append(page)
        common = ((title, pages[:SAMPLES]) for title, pages in numbered.items() if len(pages) >= SAMPLES)
        return cls(frozenset(title for title, pages in common if _are_excerpts(pages, linked_from)))

    def includes(self, title: str) -> bool:
        return bool(self.titles) and _pattern(title) in self.titles


def _pattern(title: str) -> str:
    return _NUMBER.sub("0", title)


def _are_excerpts(pages: list[PageItem], linked_from: LinkedPages) -> bool:
    """Each needs a source of its own. One page that repeats them all is a listing."""
    sources = {_source_of(page, linked_from(page.url)) for page in pages}
    return 2 * len(sources - {None}) > len(pages)


def _source_of(page: PageItem, linked: Iterable[PageItem]) -> str | None:
    longest = max(text_of(page.sections).split("\n"), key=len)
    others = (
        each for each in linked if not each.listing_signs and _pattern(each.title) != _pattern(page.title)
    )
    return next((each.url for each in others if longest in text_of(each.sections)), None)
