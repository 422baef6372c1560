"""The default ranking: a sum of signals, times the page's prior.

Each signal is BM25F: occurrences are weighted by field, added up, and then saturated.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from search.executor.machine import BOOST
from search.executor.planning import Plan
from search.index.fields import (
    ALT,
    ANCHOR,
    BODY,
    BOUNDARY,
    EXACT,
    FACET,
    HEADING,
    LOCATION,
    META,
    SECTION_ID,
    TITLE,
    URL_WORDS,
)
from search.query.relaxing import STOP_WORDS
from search.query.tree import Terms, Text
from search.ranking import weights

_WORD_FIELDS = (TITLE, BODY, META, ALT, HEADING, URL_WORDS, SECTION_ID, ANCHOR)
_IDENTIFIER_FIELDS = (TITLE, HEADING, URL_WORDS, SECTION_ID, ANCHOR, EXACT)
_PAIR_FIELDS = (TITLE, BODY, HEADING, ANCHOR)
_MAX_PAIRS = 32


class Signal(NamedTuple):
    kind: str
    text: bytes  # what it looks for, to be shown
    spellings: Sequence[Terms]  # one for each way that the index's languages stem it
    worth: float
    words: Sequence["Signal"] = ()  # whose rarity it shares; if none, it has its own

    @property
    def label(self) -> str:
        return f"{self.kind} {self.text.decode(errors='replace')!r}"


class Signals:
    """Binds a query's signals to a plan: `broad` ones for every match, `fine` ones for the best few."""

    def __init__(self, plan: Plan, leaves: Sequence[Text | Terms], typed: Sequence[bytes]) -> None:
        """`typed` is the query's words as one phrase, for a heading or link text to equal."""
        self._plan = plan
        texts = [leaf for leaf in leaves if isinstance(leaf, Text)]
        sequence = [word for text in texts for word in text.words]
        self.words = {
            word: self._stemmed("word", [word], _WORD_FIELDS, _worth(word) * weights.WORD * repeats)
            for word, repeats in Counter(sequence).items()
        }
        self.broad = [*self.words.values(), *self._unstemmed(leaves, texts)]
        self.fine = [
            self._stemmed("adjacent", pair, _PAIR_FIELDS, weights.ADJACENT)
            for pair in list(dict.fromkeys(pairwise(sequence)))[:_MAX_PAIRS]
        ]
        if sequence:
            whole = [BOUNDARY, *typed, BOUNDARY]
            self.fine += (
                self._stemmed("whole heading", whole, (HEADING,), weights.WHOLE_HEADING),
                self._stemmed("whole link text", whole, (ANCHOR,), weights.WHOLE_LINK_TEXT),
            )

    def _stemmed(self, kind: str, words: Sequence[bytes], fields: tuple[int, ...], worth: float) -> Signal:
        spellings = [self._plan.lookups.add(Terms(stems, fields)) for stems in self._plan.stems(words)]
        shared = [] if kind == "word" else [self.words[word] for word in words if word in self.words]
        return Signal(kind, b" ".join(words).strip(BOUNDARY + b" "), spellings, worth, shared)

    def _unstemmed(self, leaves: Sequence[Text | Terms], texts: Sequence[Text]) -> Iterator[Signal]:
        add = self._plan.lookups.add
        for word, signal in self.words.items():
            if word not in STOP_WORDS:
                yield Signal("exact form", word, [add(Terms([word], (EXACT,)))], weights.EXACT_FORM, [signal])
        for name in dict.fromkeys(name for text in texts for name in text.identifiers):
            yield Signal("identifier", name, [add(Terms([name], _IDENTIFIER_FIELDS))], weights.IDENTIFIER)
        for leaf in leaves:
            if not isinstance(leaf, Terms) or leaf.fields == (FACET,):
                continue
            if leaf.fields != (LOCATION,):
                prefix = add(Terms(leaf.terms, _IDENTIFIER_FIELDS, as_prefix=True))
                yield Signal("prefix", leaf.terms[0], [prefix], weights.WORD)
            elif not leaf.as_prefix and len(leaves) == 2 and texts:  # a pasted URL, and its words
                yield Signal("URL", b"", [add(Terms(leaf.terms, leaf.fields))], 2.0 * len(texts[0].words))

    def rarity(self, signal: Signal) -> float:
        """Counts a stop word for less. A word is as common as it is in the field that has it most."""
        if signal.words:
            return sum(self.rarity(word) * _worth(word.text) for word in signal.words)
        counts = self._plan.counts
        return self._plan.rarity(
            sum(max([counts[terms.slot + field] for field in terms.fields]) for terms in signal.spellings)
        )

    def emit(self, signal: Signal, only_field: int | None = None) -> None:
        """Raise the pages in register 0."""
        plan = self._plan
        before = len(plan.program)
        for terms in signal.spellings:
            for field in terms.fields:
                if plan.pages_with(terms, field) and only_field in (None, field):
                    discount = weights.LENGTH_DISCOUNT[field]
                    scoring = (weights.FIELD[field], 0.0, 1 - discount, discount * plan.per_word(field))
                    plan.gather(terms, field, 1, 0, scoring)
        if len(plan.program) > before:
            plan.emit(BOOST, 0, 1, signal.worth * self.rarity(signal), weights.HALF_SATURATION)


def _worth(word: bytes) -> float:
    return weights.STOP_WORD if word in STOP_WORDS else 1.0
