"""A site's template: the lines of text that many of its pages repeat."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import msgspec

from search.document import Section, text_of
from tse_spider.items import PageItem

MIN_PAGES = 5  # that repeat a line of main text
SHARE = 0.5  # of the site's pages, for a short line
SENTENCE_SHARE = 1 / 3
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
        texts, boilerplate = Counter[str](), Counter[str]()
        for page in sample:
            texts.update(set(text_of(page.sections).split("\n")))
            boilerplate.update(set(page.boilerplate.split("\n")))
        least = max(MIN_PAGES, SENTENCE_SHARE * len(sample))
        counts = {line: count for line in texts if (count := texts[line] + boilerplate[line]) >= least}
        lines = (line for line, count in counts.items() if count >= SHARE * len(sample) or _is_sentence(line))
        return cls(
            frozenset(filter(None, lines)),
            frozenset(line for line, count in boilerplate.items() if line and count >= MIN_BOILERPLATE_PAGES),
        )

    def removed_from(self, sections: Sequence[Section]) -> Sequence[Section]:
        """The sections without the template. A page that has little else keeps it, since it is a copy."""
        if not self.lines:
            return sections
        lines = [line for each in sections for line in (each.heading, *each.text.split("\n"))]
        if not (places := set(self._places(lines, sections))):
            return sections
        kept, start = [], 0
        for section in sections:
            end = start + 2 + section.text.count("\n")
            if places.isdisjoint(range(start, end)):
                kept.append(section)
            else:
                text = "\n".join(lines[at] for at in range(start + 1, end) if at not in places)
                if text or (section.heading and start not in places):
                    kept.append(Section(section.anchor, section.heading, text))
            start = end
        length, own = (sum(len(each.text) for each in some) for some in (sections, kept))
        is_copy = not own or length - own > max(_COPY_LENGTH, _COPY_SHARE * length)
        return sections if is_copy else kept

    def _places(self, lines: list[str], sections: Sequence[Section]) -> Iterator[int]:
        """The runs of template lines that hold a sentence, end the page, or stand by its top.

        Elsewhere, short lines such as "Returns:" or "}" repeat because they give content its structure.
        """
        used = [at for at, line in enumerate(lines) if line]
        title = next(
            (each.heading for each in sections if each.heading not in self.lines and each.heading), ""
        )
        previous = title
        for is_template, run in groupby(used, lambda at: lines[at] in self.lines):
            places = list(run)
            is_at_edge = previous == title or places[-1] == used[-1]
            if is_template and (is_at_edge or any(_is_sentence(lines[at]) for at in places)):
                yield from (at for at in places if _is_words(lines[at]))
            previous = lines[places[-1]]

    def own_boilerplate(self, boilerplate: str) -> str:
        lines = boilerplate.split("\n")
        return "\n".join(line for line in lines if line not in self.boilerplate and line not in self.lines)


def _is_words(line: str) -> bool:
    """Whether the line does not look like code."""
    return _CODE_SIGNS.isdisjoint(line) and not line.endswith((";", "()"))


def _is_sentence(line: str) -> bool:
    """A script without spaces takes three bytes for a character, and says about three times as much."""
    return len(line.encode()) >= _SENTENCE_LENGTH and _is_words(line)
