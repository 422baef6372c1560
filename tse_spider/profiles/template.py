"""A site's template: the lines of text that many of its pages repeat."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

import msgspec

from search.document import Section, text_of
from tse_spider.items import PageItem

MIN_PAGES = 5  # that repeat a line of main text
SHARE = 0.5  # of the site's pages, for a short line
SENTENCE_SHARE = 1 / 3
MIN_DIRECTORY_PAGES = 8
DIRECTORY_SHARE = 0.9
MIN_BOILERPLATE_PAGES = 3  # that repeat a line which already looks like boilerplate
_SENTENCE_LENGTH = 40  # characters
_CODE_SIGNS = frozenset("{}<=_\t")
_COPY_LENGTH = 1000  # a page that repeats more than this, and has little else, is a near-duplicate
_COPY_SHARE = 0.9


class Template(msgspec.Struct, frozen=True):
    lines: frozenset[str] = frozenset()
    boilerplate: frozenset[str] = frozenset()

    @classmethod
    def learn(cls, sample: Sequence[PageItem]) -> "Template":
        directories = defaultdict(list)  # tickets and wiki pages each have a template of their own
        for page in sample:
            directories[page.url.partition("?")[0].rstrip("/").rpartition("/")[0]].append(page)
        lines = {
            line
            for line, count in _repeated(sample, max(MIN_PAGES, SENTENCE_SHARE * len(sample)))
            if count >= SHARE * len(sample) or _is_sentence(line)
        }
        for pages in directories.values():
            if MIN_DIRECTORY_PAGES <= len(pages) < len(sample):
                lines.update(_repeated_blocks(pages))
        boilerplate = Counter(line for page in sample for line in set(page.boilerplate.split("\n")) if line)
        repeated = (line for line, count in boilerplate.items() if count >= MIN_BOILERPLATE_PAGES)
        return cls(frozenset(lines), frozenset(repeated))

    def removed_from(self, sections: Sequence[Section]) -> Sequence[Section]:
        """The sections without the template. A page that has little else keeps it, since it is a copy."""
        if not self.lines:
            return sections
        lines = [line for each in sections for line in (each.heading, *each.text.split("\n"))]
        starts = [0, *accumulate(2 + section.text.count("\n") for section in sections)]
        title = next((at for at in starts[:-1] if lines[at] and lines[at] not in self.lines), -1)
        if not (places := set(self._places(lines, title))):
            return sections
        kept = []
        for section, (start, end) in zip(sections, pairwise(starts), strict=True):
            text = "\n".join(lines[at] for at in range(start + 1, end) if at not in places)
            heading = "" if start in places and (start < title or not text) else section.heading
            if heading or text:
                kept.append(Section(section.anchor, heading, text))
        length, own = (sum(len(each.text) for each in some) for some in (sections, kept))
        is_copy = not own or length - own > max(_COPY_LENGTH, _COPY_SHARE * length)
        return sections if is_copy else kept

    def _places(self, lines: list[str], title: int) -> Iterator[int]:
        """The runs of template lines that hold a sentence, end the page, or stand above or by its title.

        Elsewhere, short lines such as "Returns:" repeat because they give content its structure.
        """
        used, previous = [at for at, line in enumerate(lines) if line], -1
        for is_template, run in groupby(used, lambda at: lines[at] in self.lines):
            places = list(run)
            is_at_edge = previous <= title or places[-1] == used[-1]
            if is_template and (is_at_edge or any(_is_sentence(lines[at]) for at in places)):
                yield from places
            previous = places[-1]

    def own_boilerplate(self, boilerplate: str) -> str:
        lines = boilerplate.split("\n")
        return "\n".join(line for line in lines if line not in self.boilerplate and line not in self.lines)


def _repeated(pages: Sequence[PageItem], least: float) -> Iterator[tuple[str, int]]:
    """The lines that at least so many pages have, other than code, each with its number of pages."""
    counts = Counter[str]()
    for page in pages:
        counts.update(set(f"{text_of(page.sections)}\n{page.boilerplate}".split("\n")))
    return ((line, count) for line, count in counts.items() if count >= least and _is_words(line))


def _repeated_blocks(pages: Sequence[PageItem]) -> Iterator[str]:
    """The lines that nearly all pages have two in a row. One such line is more likely their author's."""
    pairs = Counter(pair for page in pages for pair in set(pairwise(text_of(page.sections).split("\n"))))
    for pair, count in pairs.items():
        if count >= DIRECTORY_SHARE * len(pages):
            yield from filter(_is_words, pair)


def _is_words(line: str) -> bool:
    return any(map(str.isalpha, line)) and _CODE_SIGNS.isdisjoint(line) and not line.endswith((";", "()"))


def _is_sentence(line: str) -> bool:
    """A script without spaces takes three bytes for a character, and says about three times as much."""
    return len(line.encode()) >= _SENTENCE_LENGTH
