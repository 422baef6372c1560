"""The owner's synonyms, pins and site boosts, as `tse.toml` has them at the time of a search."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from search.analysis.stemming import stem
from search.analysis.tokens import utf8
from search.common.config import Config
from search.moderation.sites import DirectoryMap, directory_of
from search.query.leaves import phrase
from search.query.tree import Node, Text, loose_runs

MAX_SYNONYMS = 200  # that are added to one query

Words = tuple[bytes, ...]


def words_of(texts: Sequence[Text | None]) -> Words:
    """The folded words, without "and", which a query takes for an operator."""
    return tuple(word for text in texts if text for word in text.words if word != b"and")


class Tuning:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._by_stems: dict[str, dict[Words, list[list[Text]]]] = {}  # by stemmer

    def add_synonyms(self, tree: Node, stemmers: Sequence[str]) -> Node:
        """Make each synonym a variant of the words that it stands for. Phrases and exclusions get none."""
        for texts, synonym in self.synonyms_in(tree, stemmers):
            for text in texts:
                text.variants = [*text.variants, synonym]
        return tree

    def synonyms_in(self, tree: Node, stemmers: Sequence[str]) -> list[tuple[list[Text], Text]]:
        """Each synonym, with the adjacent texts of the query that it stands for."""
        found: list[tuple[list[Text], Text]] = []
        for run in loose_runs(tree) if self.config.synonyms else ():
            for start in range(len(run)):
                for end in range(start + 1, min(start + self._longest, len(run)) + 1):
                    texts = run[start:end]
                    synonyms = {(*each.words,): each for each in self._synonyms_of(words_of(texts), stemmers)}
                    found += ((texts, synonym) for synonym in synonyms.values())
                    if len(found) >= MAX_SYNONYMS:
                        return found[:MAX_SYNONYMS]
        return found

    def _synonyms_of(self, words: Words, stemmers: Sequence[str]) -> Iterator[Text]:
        for stemmer in stemmers:
            if (rows := self._by_stems.get(stemmer)) is None:
                rows = {}
                for row in self._rows:
                    for entry in row:
                        rows.setdefault(tuple(stem(words_of([entry]), stemmer)), []).append(row)
                self._by_stems[stemmer] = rows
            for row in rows.get(tuple(stem(words, stemmer)), ()):
                yield from (entry for entry in row if words_of([entry]) != words)

    @cached_property
    def _rows(self) -> list[list[Text]]:
        rows = (filter(None, (phrase(utf8(entry)) for entry in row)) for row in self.config.synonyms)
        return [[Text(entry.words, entry.identifiers) for entry in row] for row in rows]

    @cached_property
    def _longest(self) -> int:
        return max((len(entry.words) for row in self._rows for entry in row), default=0)

    @cached_property
    def pins(self) -> dict[Words, list[str]]:
        """The pinned URLs, by the words of their query."""
        pins: dict[Words, list[str]] = {}
        for query, urls in self.config.pins.items():
            if words := words_of([phrase(utf8(query))]):
                pins.setdefault(words, []).extend(urls)
        return pins

    def boost_of(self, url: str) -> float:
        return self._boosts.innermost(url) or 1.0

    @cached_property
    def _boosts(self) -> DirectoryMap[float]:
        return DirectoryMap((directory_of(url), boost) for url, boost in self.config.site_boosts.items())
