"""What a site's titles have in common: the site's name, or the whole title."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from tse_spider.extract.html.titles import title_cuts
from tse_spider.items import PageItem

MIN_PAGES = 3
NAME_SHARE = 0.5  # of the site's pages, whose titles start or end with its name
SAME_TITLE_SHARE = 1 / 3


class Titles(msgspec.Struct, frozen=True):
    names: frozenset[str] = frozenset()
    shared: frozenset[str] = frozenset()  # titles that tell no page from another

    @classmethod
    def learn(cls, sample: Sequence[PageItem]) -> "Titles":
        names, titles = Counter[str](), Counter(page.title for page in sample)
        for page in sample:
            ends = (end for start, _, rest in title_cuts(page.title) for end in (start, rest))
            names.update({page.site_name, *ends} - {""})
        least = max(MIN_PAGES, SAME_TITLE_SHARE * len(sample))
        return cls(
            frozenset(name for name, n in names.items() if n >= MIN_PAGES and n > NAME_SHARE * len(sample)),
            frozenset(title for title, count in titles.items() if count >= least),
        )

    def own_title(self, title: str, headings: Iterator[str]) -> str:
        if title in self.shared:
            return next(headings, title)
        if self.names:  # the longest name goes, at each end
            title = next((start for start, _, end in title_cuts(title) if self._is_name(end, start)), title)
            cuts = reversed(title_cuts(title))
            title = next((end for start, _, end in cuts if self._is_name(start, end)), title)
        return title

    def _is_name(self, part: str, rest: str) -> bool:
        return part in self.names and rest not in self.names and any(map(str.isalpha, rest))
