"""Asks a shard which words and phrases its pages have."""

from collections.abc import Iterable, Sequence
from itertools import chain

from search.analysis.stemming import DEFAULT_STEMMER, stem
from search.analysis.word_lists import is_real_word
from search.executor.lookups import Lookups
from search.executor.planner import Plan
from search.executor.shard import Shard
from search.executor.similarity import PRESENCE
from search.index.fields import BOILERPLATE, DEFAULT_FIELDS, EXACT, FACET, FIELD_COUNT
from search.query.tree import Node

_WORD_FIELDS = (*DEFAULT_FIELDS, BOILERPLATE)


class Vocabulary:
    """Lives for one query. Each method takes many words, since a call may go to other machines."""

    def __init__(self, shard: Shard) -> None:
        self.shard = shard
        self.stemmers = shard.statistics.stemmers
        self._is_known: dict[bytes, bool] = {}

    def known(self, words: Iterable[bytes]) -> set[bytes]:
        """The words whose stem some page has."""
        asked = set(words)
        if new := list(asked.difference(self._is_known)):
            held = self._held([term for code in self.stemmers for term in stem(new, code)], _WORD_FIELDS)
            self._is_known.update((word, any(held[at :: len(new)])) for at, word in enumerate(new))
        return set(filter(self._is_known.get, asked))

    def has_forms(self, forms: Sequence[bytes], as_prefix: bool = False) -> list[bool]:
        """For each word or identifier, whether some page has it without another inflection."""
        return self._held(forms, (EXACT,), as_prefix)

    def has_languages(self, languages: Sequence[str]) -> list[bool]:
        return self._held([f"lang:{language}".encode() for language in languages], (FACET,))

    def pages_matching(self, node: Node, anchors: bool = False) -> int:
        plan = Plan(self.shard.statistics, PRESENCE)
        bound = plan.bind(node, anchors, boilerplate=True)
        plan.counts = self.shard.count(plan.lookups)
        if not plan.estimate(bound):
            return 0
        plan.find(bound)
        plan.check_work()
        return self.shard.top(plan, 0, safe=False)[1]

    def spellings(self, forms: Sequence[bytes], safe: bool) -> list[dict[str, int]]:
        """For each word or identifier, its spellings on a few pages, and how often each is mid-sentence."""
        counted: list[dict[str, int]] = []
        for samples in self.shard.spellings(forms, safe) if forms else ():
            counted.append({})
            for spelling, is_inside in chain(*(found for *_, found in samples)):
                counted[-1][spelling] = counted[-1].get(spelling, 0) + is_inside
        return counted

    def as_spelt(self, forms: Sequence[bytes], typed: Sequence[str], safe: bool) -> list[str]:
        """Each form as the pages spell it. A capital that may only start a sentence stays if typed."""
        chosen = []
        for form, text, spellings in zip(forms, typed, self.spellings(forms, safe), strict=True):
            ranked = ((-inside, sum(map(str.isupper, each)), each) for each, inside in spellings.items())
            inside, _, best = min(ranked, default=(0, 0, form.decode()))
            is_sentence_case = not inside and best.isascii() and best[1:].islower()
            chosen.append(best.lower() if is_sentence_case and not text[:1].isupper() else best)
        return chosen

    def is_real(self, word: str) -> bool:
        """Whether it is a word of English, or of a language of the pages."""
        return is_real_word(word, dict.fromkeys([*self.stemmers, DEFAULT_STEMMER]))

    def _held(self, terms: Sequence[bytes], fields: tuple[int, ...], as_prefix: bool = False) -> list[bool]:
        if not terms:
            return []
        lookups = Lookups()
        lookups.add(terms, fields, as_prefix)
        counts = self.shard.count(lookups)
        return list(map(any, zip(*(counts[field::FIELD_COUNT] for field in fields), strict=True)))
