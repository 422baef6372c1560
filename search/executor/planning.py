"""Compiles the matching part of a query to a program."""

from collections.abc import Callable, Sequence
from math import log
from typing import NamedTuple

from search.executor.lookups import Lookups
from search.executor.machine import EVERYTHING, GATHER, INTERSECT, INTERSECT_LEAST, SUBTRACT, UNITE
from search.executor.registers import ANYWHERE, PRESENT
from search.index.fields import ANCHOR, EXACT, FACET, FIELD_COUNT, OWN_FIELDS, SECTION_ID, TITLE
from search.query.tree import And, Node, Not, Or, Terms, Text, wanted
from search.text.stemming import stem

Scoring = tuple[float, float, float, float]  # weight, slope, base and per_word; see machine.py

NO_SCORE: Scoring = (PRESENT, 0.0, 1.0, 0.0)
_PHRASE_STEPS = 20  # checking a word's positions in a page, against reading one posting
_WITH_ANCHORS = (*OWN_FIELDS, ANCHOR)


class Statistics(NamedTuple):
    """Of the live pages of all that is searched."""

    pages: int
    field_lengths: Sequence[int]  # in all
    stemmers: Sequence[str]


class Plan:
    """Filled in three steps: `bind` the query, set `counts` from the index, and `match`."""

    __slots__ = ("counts", "lookups", "program", "statistics", "work")

    def __init__(self, statistics: Statistics) -> None:
        self.statistics = statistics
        self.lookups = Lookups()
        self.counts: Sequence[int] = ()  # slot -> pages
        self.program: list[float] = []
        self.work = 0  # about how many postings the program reads

    def bind(self, node: Node, anchors: bool = False) -> Node:
        """The query in index terms, each given its slots. `anchors` lets link text supply a word."""
        if type(node) is Text:
            return self._bind_text(node, anchors and node.is_loose)
        if type(node) is Terms:
            return self.lookups.add(Terms(node.terms, node.fields, node.as_prefix))
        if isinstance(node, Not):
            return Not(self.bind(node.child))
        assert isinstance(node, And | Or)
        return type(node)([self.bind(child, anchors) for child in node.children])

    def _bind_text(self, text: Text, anchors: bool) -> Node:
        fields = _WITH_ANCHORS if anchors else OWN_FIELDS if text.field is None else (text.field,)
        add = self.lookups.add
        spellings = self.stems(text.words)
        node: Node
        if len(spellings) == 1:
            node = add(Terms(next(iter(spellings)), fields))
        else:  # a stem counts only in the languages that give it: "cater" is no German form of "cat"
            node = Or(
                [
                    And(
                        [
                            add(Terms(stems, fields)),
                            Or([add(Terms([b"stemmer:" + code.encode()], (FACET,))) for code in codes]),
                        ]
                    )
                    for stems, codes in spellings.items()
                ]
            )
        if anchors and text.identifiers:  # a section's id is the name under which links reach it
            return Or([node, add(Terms(text.identifiers[-1:], (SECTION_ID,)))])
        return node

    def stems(self, words: Sequence[bytes]) -> dict[tuple[bytes, ...], list[str]]:
        """Each way in which the index's languages stem the words, with the stemmers that do so."""
        spellings: dict[tuple[bytes, ...], list[str]] = {}
        for code in self.statistics.stemmers:
            spellings.setdefault(tuple(stem(words, code)), []).append(code)
        return spellings

    def pages_with(self, terms: Terms, field: int) -> int:
        """Exact for one term, and an upper bound for a phrase or a prefix."""
        slot = terms.slot + field
        if len(terms.terms) == 1:
            return self.counts[slot]
        return min(self.counts[slot : slot + len(terms.terms) * FIELD_COUNT : FIELD_COUNT])

    def estimate(self, node: Node) -> int:
        """At least the number of matches."""
        if type(node) is Terms:
            if len(node.terms) == 1:
                return sum(self.counts[node.slot : node.slot + FIELD_COUNT])
            return sum([self.pages_with(node, field) for field in node.fields])
        if isinstance(node, Or):
            return sum(map(self.estimate, node.children))
        return min(map(self.estimate, node.children)) if isinstance(node, And) else self.statistics.pages

    def rarity(self, pages: int) -> float:
        """BM25's inverse document frequency."""
        return log(1 + (max(self.statistics.pages - pages, 0) + 0.5) / (pages + 0.5))

    def per_word(self, field: int) -> float:
        """One over the field's mean length."""
        total = self.statistics.field_lengths[field]
        return self.statistics.pages / total if total else 0.0

    def emit(self, operation: int, target: int, source: int, weight: float = 0, base: float = 0) -> None:
        self.program += (operation, target, source, 0, 0, weight, 0, base, 0)

    def gather(self, terms: Terms, field: int, target: int, within: int, scoring: Scoring) -> None:
        slot, words = terms.slot + field, len(terms.terms)
        self.program += (GATHER, target, within, slot, words, *scoring)
        self.work += (
            self.counts[slot] if words == 1 else _PHRASE_STEPS * words * self.pages_with(terms, field)
        )

    def match(self, node: Node, scorer: "Scorer", target: int = 0, within: int = ANYWHERE) -> None:
        """Add the pages that match a bound query to the target, using the registers above it."""
        if type(node) is Terms:
            for field in node.fields:
                if self.counts[node.slot + field] and (scoring := scorer.score(self, node, field)):
                    self.gather(node, field, target, within, scoring)
        elif isinstance(node, Or):
            for child in node.children:
                if isinstance(child, Terms | Or):
                    self.match(child, scorer, target, within)
                else:
                    self.match(child, scorer, target + 1, within)
                    self.emit(UNITE, target, target + 1)
        else:
            self._match_all(node.children if isinstance(node, And) else [node], scorer, target, within)

    def _match_all(self, nodes: Sequence[Node], scorer: "Scorer", target: int, within: int) -> None:
        """The rarest goes first, so that the others need look only at its pages. The target must be empty."""
        needed = [node for node in nodes if type(node) is not Not]
        if len(needed) > 1:
            needed.sort(key=self.estimate)
        if needed:
            self.match(needed[0], scorer, target, within)
        else:
            self.emit(EVERYTHING, target, ANYWHERE)
            self.work += self.statistics.pages
        for done, node in enumerate(needed[1:], 1):
            self.match(node, scorer, target + 1, target)
            least = scorer.takes_least and _counts_words(node) and any(map(_counts_words, needed[:done]))
            self.emit(INTERSECT_LEAST if least else INTERSECT, target, target + 1)
        for node in nodes:
            if type(node) is Not:
                self.match(node.child, UNSCORED, target + 1, target)
                self.emit(SUBTRACT, target, target + 1)


def _counts_words(node: Node) -> bool:
    """False for filters and exclusions."""
    return any(isinstance(leaf, Terms) and leaf.fields[0] in (TITLE, EXACT) for leaf in wanted(node))


class Scorer(NamedTuple):
    score: Callable[[Plan, Terms, int], Scoring | None]  # None: a match in this field does not count
    takes_least: bool = False  # whether `and` takes the least of its scores instead of their sum


UNSCORED = Scorer(lambda plan, terms, field: NO_SCORE)
