"""Gives a query's words their variants: the other ways in which the pages write the same thing.

Variants are found in the vocabulary when a query is run, so they take no room in the index.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from weakref import WeakKeyDictionary

from search.analysis.tokens import utf8
from search.engine.variants import acronyms, clitics, codes, compounds, spacing
from search.engine.variants.shortcut import is_plain_and_common
from search.engine.vocabulary import Vocabulary
from search.executor.shard import Shard
from search.query.tree import Node, Text, loose_runs

MAX_VARIED_WORDS = 32  # of one query; the later ones are matched as typed
MAX_VARIANTS = 200  # in one query
_MAX_JOINED = 3  # words with spaces between them that may be one word
_CACHED = 20_000  # entries for each shard

_cache_of: WeakKeyDictionary[Shard, dict[object, Sequence[Node]]] = WeakKeyDictionary()


def add_variants(shard: Shard, query: str, tree: Node) -> Node:
    """Set the variants of the words in a parsed query, and return it. Phrases and exclusions get none."""
    finder, encoded = _VariantFinder(shard), utf8(query)
    words_left = MAX_VARIED_WORDS
    for run in loose_runs(tree):
        for at, text in enumerate(run):
            if (words_left := words_left - len(text.words)) < 0:
                return tree
            finder.add([text], finder.alone, encoded[text.span[0] : text.span[1]])
            for first in range(max(at + 1 - _MAX_JOINED, 0), at):
                together = run[first : at + 1]
                finder.add(together, finder.joined, encoded[run[first].span[0] : text.span[1]])
    return tree


class _VariantFinder:
    """Finds the variants for one query. A rule takes some texts, and their bytes as typed."""

    def __init__(self, shard: Shard) -> None:
        self._vocabulary = Vocabulary(shard)
        self._cache = _cache_of.setdefault(shard, {})
        self._room = MAX_VARIANTS

    def add(self, texts: list[Text], rule: Callable[[list[Text], str], Iterator[Node]], typed: bytes) -> None:
        """Give each of the texts the variants that a rule finds for all of them together."""
        if (variants := self._cache.get(key := (len(texts), typed))) is None:
            if len(self._cache) > _CACHED:
                self._cache.clear()
            variants = self._cache[key] = list(rule(texts, typed.decode()))
        for text in texts if variants else ():
            text.variants = [*text.variants, *variants[: self._room]]
            self._room = max(self._room - len(variants), 0)

    def alone(self, texts: list[Text], typed: str) -> Iterator[Node]:
        vocabulary, (text,) = self._vocabulary, texts
        if text.identifiers:
            return chain(
                spacing.respaced(vocabulary, text),
                codes.versions(vocabulary, text.words),
                codes.member_on_its_page(vocabulary, text),
            )
        if len(text.words) > 1:  # of a script without spaces
            return iter(())
        (word,) = text.words
        if is_plain_and_common(vocabulary, word):
            return compounds.compounds_with(vocabulary, word, typed)
        return chain(
            spacing.splits(vocabulary, word, typed),
            acronyms.other_number(vocabulary, word, typed),
            codes.codes_with(vocabulary, word),
            clitics.with_other_prefixes(vocabulary, word),
            compounds.compounds_with(vocabulary, word, typed),
            compounds.parts_of(vocabulary, word),
        )

    def joined(self, texts: list[Text], typed: str) -> Iterator[Node]:
        if " and " in typed.lower():
            return iter(())
        vocabulary = self._vocabulary
        return chain(spacing.joins(vocabulary, texts), clitics.without_apostrophe(vocabulary, texts, typed))
