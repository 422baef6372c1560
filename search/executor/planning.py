"""Compiles the matching part of a query to a program."""

from array import array
from collections.abc import Sequence

from search.executor.deferring import MAX_DEFERRED_TERMS
from search.executor.lookups import Lookups
from search.executor.machine import (
    ALL_FIELDS,
    COLLECT,
    EVERYTHING,
    GATHER,
    INSTRUCTION,
    INTERSECT,
    INTERSECT_LEAST,
    SUBTRACT,
    UNITE,
)
from search.executor.registers import ANYWHERE
from search.executor.scoring import DEFERRED, SCORED, UNSCORED, Scorer, Statistics, scoring_table
from search.index.fields import ANCHOR, EXACT, FACET, FIELD_COUNT, OWN_FIELDS, SECTION_ID, TITLE
from search.query.tree import And, Node, Not, Or, Terms, Text, wanted
from search.text.stemming import stem

_WITH_ANCHORS = (*OWN_FIELDS, ANCHOR)
_NO_COUNTS = array("q")
_COLLECTING = (COLLECT, 0, 0, 0, 0, 0, 0)
_STEPS_PER_POSTING = 2
_PAGES_PER_STEP = 200  # of an instruction's work on whole sets


class Plan:
    """Filled in three steps: `bind` the query, set `counts` from the index, and `find` or `match`."""

    __slots__ = ("counts", "has_dead_end", "lookups", "program", "scorer", "statistics", "table")

    def __init__(self, statistics: Statistics, scorer: Scorer) -> None:
        self.statistics = statistics
        self.scorer = scorer
        self.table = scoring_table(statistics, scorer)
        self.lookups = Lookups()
        self.counts = _NO_COUNTS  # slot -> pages
        self.program: list[float] = []
        self.has_dead_end = False  # whether no page can satisfy some branch of an `or`

    def bind(self, node: Node, anchors: bool = False) -> Node:
        """The query in index terms, each given its slots. `anchors` lets link text supply a word."""
        if type(node) is Text:
            return self._bind_text(node, anchors and not node.quoted and node.field is None)
        if type(node) is Terms:
            return self.lookups.add(Terms(node.terms, node.fields, node.as_prefix))
        if type(node) is Not:
            return Not(self.bind(node.child))
        assert type(node) is And or type(node) is Or
        return type(node)([self.bind(child, anchors) for child in node.children])

    def _bind_text(self, text: Text, anchors: bool) -> Node:
        fields = _WITH_ANCHORS if anchors else OWN_FIELDS if text.field is None else (text.field,)
        add = self.lookups.add
        stemmers = self.statistics.stemmers
        node: Node
        if len(stemmers) == 1 or len(spellings := self.stems(text.words)) == 1:
            node = add(Terms(stem(text.words, stemmers[0]), fields))
        else:  # a stem counts only in the languages that give it: "cater" is no German form of "cat"
            node = Or(
                [
                    And([add(Terms(stems, fields)), self._stemmed_by(codes)])
                    for stems, codes in spellings.items()
                ]
            )
        if anchors and text.identifiers:  # a section's id is the name under which links reach it
            return Or([node, add(Terms(text.identifiers[-1:], (SECTION_ID,)))])
        return node

    def _stemmed_by(self, codes: Sequence[str]) -> Node:
        return Or([self.lookups.add(Terms([b"stemmer:" + code.encode()], (FACET,))) for code in codes])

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
        if type(node) is Or:
            return sum(map(self.estimate, node.children))
        return (
            min(map(self.estimate, node.children), default=1) if type(node) is And else self.statistics.pages
        )

    def work(self) -> int:
        """About how many steps the program takes."""
        steps = 0
        for at in range(0, len(self.program), INSTRUCTION):
            operation, _, _, slot, words = map(int, self.program[at : at + 5])
            if operation == GATHER:
                steps += sum(self.counts[slot : slot + words * FIELD_COUNT]) * (1 if words == 1 else 2)
            steps += self.statistics.pages // (1 if operation == EVERYTHING else _PAGES_PER_STEP)
        return _STEPS_PER_POSTING * steps

    def emit(self, operation: int, target: int, source: int, weight: float = 0, shape: float = 0) -> None:
        self.program += (operation, target, source, 0, 0, weight, shape)

    def gather(self, terms: Terms, scoring: int, target: int, within: int, fields: int = ALL_FIELDS) -> None:
        self.program += (GATHER, target, within, terms.slot, len(terms.terms), scoring, fields)

    def find(self, node: Node) -> None:
        """Write the whole program for a bound query whose scores are those of its matches."""
        self.program = []
        self.match(node, DEFERRED if self.lookups.slots <= MAX_DEFERRED_TERMS * FIELD_COUNT else SCORED)
        self.program += _COLLECTING

    def match(self, node: Node, scoring: int, target: int = 0, within: int = ANYWHERE) -> None:
        """Add the pages that match a bound query to the target, using the registers above it."""
        if type(node) is Terms:
            self.gather(node, min(scoring, SCORED) if node.as_prefix else scoring, target, within)
        elif type(node) is Or:
            for child in node.children:
                if not self.estimate(child):
                    self.has_dead_end = True
                if type(child) is Terms or type(child) is Or:
                    self.match(child, scoring, target, within)
                else:
                    self.match(child, min(scoring, SCORED), target + 1, within)
                    self.emit(UNITE, target, target + 1)
        else:
            self._match_all(node.children if type(node) is And else [node], scoring, target, within)

    def _match_all(self, nodes: Sequence[Node], scoring: int, target: int, within: int) -> None:
        """The rarest goes first, so that the others need look only at its pages. The target must be empty."""
        needed = [node for node in nodes if type(node) is not Not]
        if len(needed) > 1:
            needed.sort(key=self.estimate)
        if needed:
            self.match(needed[0], scoring, target, within)
        else:
            self.emit(EVERYTHING, target, ANYWHERE)
        for done in range(1, len(needed)):
            self.match(needed[done], scoring, target + 1, target)
            least = (
                self.scorer.takes_least
                and _counts_words(needed[done])
                and any(map(_counts_words, needed[:done]))
            )
            self.emit(INTERSECT_LEAST if least else INTERSECT, target, target + 1)
        for node in nodes:
            if type(node) is Not:
                self.match(node.child, UNSCORED, target + 1, target)
                self.emit(SUBTRACT, target, target + 1)


def _counts_words(node: Node) -> bool:
    """Whether it looks in a page's text, whose fields start with TITLE; filters and exclusions do not."""
    return any(isinstance(leaf, Terms) and leaf.fields[0] in (TITLE, EXACT) for leaf in wanted(node))
