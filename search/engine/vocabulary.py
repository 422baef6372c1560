"""Asks a shard which words and phrases its pages have."""

from collections.abc import Iterable, Sequence
from itertools import chain
from weakref import WeakKeyDictionary

from search.analysis.stemming import DEFAULT_STEMMER, stem
from search.analysis.word_lists import is_real_word
from search.executor.lookups import Lookups
from search.executor.shard import SHORT_PAGE, Shard, counted_plan
from search.executor.similarity import PRESENCE
from search.index.fields import BOILERPLATE, DEFAULT_FIELDS, EXACT, FACET, FIELD_COUNT, STEMMER_FACET
from search.query.tree import Node

_WORD_FIELDS = (*DEFAULT_FIELDS, BOILERPLATE, EXACT)
_CACHED_SPELLINGS = 20_000  # for each shard
_SMALL_COLLECTION = 1000  # pages; in it, every language counts
_LEAST_SHARE = 0.005  # of the pages. A rarer language is mostly one that a few odd pages were taken for.

# The languages that write a compound as one word.
_COMPOUNDING = ("af", "da", "de", "et", "fi", "fo", "hu", "is", "lb", "nb", "nl", "nn", "no", "sv")

_languages_of: WeakKeyDictionary[Shard, tuple[list[str], list[str]]] = WeakKeyDictionary()
_spellings_of: WeakKeyDictionary[Shard, dict[tuple[bytes, bool], dict[str, int]]] = WeakKeyDictionary()


class Vocabulary:
    """Lives for one query. Each method takes many words, since a call may go to other machines.

    `stemmers` and `compounding_languages` are those of a real share of the pages.
    """

    def __init__(self, shard: Shard) -> None:
        self.shard = shard
        self._is_known: dict[bytes, bool] = {}
        if (languages := _languages_of.get(shard)) is None:
            stemmers = self._usual(STEMMER_FACET, shard.statistics.stemmers) or [DEFAULT_STEMMER]
            languages = _languages_of[shard] = stemmers, self._usual("lang:", _COMPOUNDING)
        self.stemmers, self.compounding_languages = languages

    def _usual(self, facet: str, values: Sequence[str]) -> list[str]:
        counts = self._count([f"{facet}{value}".encode() for value in values], (FACET,))[FACET::FIELD_COUNT]
        total = self.shard.statistics.pages
        least = _LEAST_SHARE * total if total > _SMALL_COLLECTION else 0
        return [value for value, pages in zip(values, counts, strict=True) if pages > least]

    def known(self, words: Iterable[bytes]) -> set[bytes]:
        """The words that some page has, or has the stem of."""
        asked = set(words)
        if new := list(asked.difference(self._is_known)):
            stems = [stem(new, code) for code in self.stemmers]
            terms = list(set(new).union(*stems))
            counts = self._count(terms, _WORD_FIELDS)
            held = {
                term
                for at, term in enumerate(terms)
                if any(counts[at * FIELD_COUNT : (at + 1) * FIELD_COUNT])
            }
            self._is_known.update(
                (word, not held.isdisjoint((word, *others)))
                for word, *others in zip(new, *stems, strict=True)
            )
        return set(filter(self._is_known.get, asked))

    def pages_with_forms(self, forms: Sequence[bytes], as_prefix: bool = False) -> Sequence[int]:
        """For each word or identifier, the number of pages that have it without another inflection."""
        return self._count(forms, (EXACT,), as_prefix)[EXACT::FIELD_COUNT]

    def pages_matching(self, node: Node, anchors: bool = False) -> int:
        plan, bound = counted_plan(self.shard, node, PRESENCE, anchors, boilerplate=True)
        if not plan.estimate(bound):
            return 0
        plan.find(bound)
        plan.check_work()
        return self.shard.top(plan, 0, safe=False)[1]

    def spellings(self, forms: Sequence[bytes], safe: bool) -> list[dict[str, int]]:
        """For each word or identifier, its spellings on a few pages, and how often each is mid-sentence."""
        known = _spellings_of.setdefault(self.shard, {})
        if len(known) > _CACHED_SPELLINGS:
            known = _spellings_of[self.shard] = {}
        new = [form for form in forms if (form, safe) not in known]
        for form, samples in zip(new, self.shard.spellings(new, safe) if new else (), strict=True):
            counted: dict[str, int] = {}
            read = [found for at, (length, _, found) in enumerate(samples) if not at or length <= SHORT_PAGE]
            for spelling, is_inside in chain(*read):
                counted[spelling] = counted.get(spelling, 0) + is_inside
            known[form, safe] = counted
        return [known[form, safe] for form in forms]

    def as_spelt(self, forms: Sequence[bytes], typed: Sequence[str], safe: bool) -> list[str]:
        """Each form as the pages spell it. A capital that may only start a sentence stays if typed."""
        chosen = []
        for form, text, spellings in zip(forms, typed, self.spellings(forms, safe), strict=True):
            ranked = ((-inside, sum(map(str.isupper, each)), each) for each, inside in spellings.items())
            inside, _, best = min(ranked, default=(0, 0, form.decode()))
            is_sentence_case = not inside and best.isascii() and best.isalpha() and best[1:].islower()
            chosen.append(best.lower() if is_sentence_case and not text[:1].isupper() else best)
        return chosen

    def is_real(self, word: str) -> bool:
        """Whether it is a word of English, or of a language of the pages."""
        return is_real_word(word, dict.fromkeys([*self.stemmers, DEFAULT_STEMMER]))

    def _count(
        self, terms: Sequence[bytes], fields: tuple[int, ...], as_prefix: bool = False
    ) -> Sequence[int]:
        if not terms:
            return ()
        lookups = Lookups()
        lookups.add(terms, fields, as_prefix)
        return self.shard.count(lookups)
