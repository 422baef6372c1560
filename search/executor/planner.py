"""Compiles a query tree into a program for machine.py."""

from array import array
from collections.abc import Sequence
from functools import cache
from struct import Struct

from search.analysis.stemming import spellings
from search.errors import QueryError
from search.executor import program as op
from search.executor.lookups import Lookups, LookupsWithoutLinks
from search.executor.maxscore import MAX_DEFERRED_TERMS
from search.executor.program import ALL_FIELDS, INSTRUCTION
from search.executor.registers import ANYWHERE
from search.executor.similarity import DEFERRED, SCORED, UNSCORED, Scorer, Statistics, scoring_table
from search.index import fields
from search.index.fields import BODY, BOILERPLATE, DEFAULT_FIELDS, FIELD_COUNT
from search.query.limits import MAX_POSTINGS, MAX_POSTINGS_PER_PAGE
from search.query.tree import And, Node, Not, Or, Range, Terms, Text, wanted

_OWN_TEXT = (*DEFAULT_FIELDS, BOILERPLATE)
_WITH_ANCHORS = (*_OWN_TEXT, fields.ANCHOR)
_FIRST_TIER = ALL_FIELDS - (1 << BOILERPLATE)
_NO_COUNTS = array("q")
_INSTRUCTION = Struct(f"{INSTRUCTION}d")
instruction = _INSTRUCTION.pack
_COLLECTING = instruction(op.COLLECT, 0, 0, 0, 0, 0, 0)
_FEW_SLOTS = 8 * FIELD_COUNT  # so few terms are never too much work
_PHRASE_COST = 8  # how much more a posting costs when its positions are read
_STEPS_PER_POSTING = 2
_PAGES_PER_STEP = 200  # of an instruction's work on whole sets


class Plan:
    """A query's program. In order: `bind` the query, set `counts` from the index, then `find` or `match`."""

    def __init__(self, statistics: Statistics, scorer: Scorer, boilerplate: bool = False) -> None:
        """Words are always counted in BOILERPLATE, but they match there only with `boilerplate`."""
        self.field_bits = ALL_FIELDS if boilerplate else _FIRST_TIER
        self.statistics = statistics
        self.scorer = scorer
        self.table = scoring_table(statistics, scorer)
        self.lookups = Lookups() if statistics.uses_links else LookupsWithoutLinks()
        self.counts = _NO_COUNTS  # slot -> pages
        self.program = b""  # instructions, as doubles
        self.saves_matches = False
        self.has_dead_end = False  # whether no page can satisfy some branch of an `or`

    def with_program(self, program: bytes) -> "Plan":
        """A plan with the same terms."""
        other = object.__new__(Plan)  # many times as fast as `copy`
        other.__dict__ = self.__dict__ | {"program": program, "saves_matches": False}
        return other

    def bind(self, node: Node, anchors: bool = False) -> Node:
        """Turn a query's words into index terms with slots. With `anchors`, link text can supply a word."""
        if type(node) is Text:
            anchors = anchors and not node.quoted and node.field is None
            where = _WITH_ANCHORS if anchors else _OWN_TEXT if node.field is None else (node.field,)
            # A stem matches only in pages of its language: "cater" must not match "cat" in a German page.
            ways: list[Node] = []
            for stems, foreign in spellings(node.words, self.statistics.stemmers):
                ways.append(self.lookups.add(stems, where, False, foreign))
            bound = Or(ways) if len(ways) > 1 else ways[0]
            if anchors and node.identifiers:  # an identifier also matches a section's id
                bound = Or([bound, self.lookups.add(node.identifiers[-1:], (fields.SECTION_ID,))])
            return Or([bound, self.bind(Or(node.variants), anchors)]) if node.variants else bound
        if type(node) is Not:
            return Not(self.bind(node.child))
        if type(node) is Terms:
            return self.lookups.add(node.terms, node.fields, node.as_prefix)
        if type(node) is Range:
            return node
        assert type(node) is And or type(node) is Or
        children = []
        for child in node.children:  # a comprehension would slow every call, by creating closure cells
            children.append(self.bind(child, anchors))
        return type(node)(children)

    @property
    def has_boilerplate(self) -> bool:
        """Whether the boilerplate of some page has a word of the query."""
        return any(self.counts[BOILERPLATE::FIELD_COUNT])

    def doc_freq(self, terms: Terms, field: int) -> int:
        """The number of pages with a term in a field; an upper bound for a phrase or a prefix."""
        slot = terms.slot + field
        if len(terms.terms) == 1:
            return self.counts[slot]
        return min(self.counts[slot : slot + len(terms.terms) * FIELD_COUNT : FIELD_COUNT])

    def estimate(self, node: Node) -> int:
        """Estimate the number of matches. It is zero only if there is none."""
        if type(node) is Terms:
            if len(node.terms) == 1:
                return self.counts[node.slot + BODY] or sum(self.counts[node.slot : node.slot + FIELD_COUNT])
            return self.doc_freq(node, BODY) or self._estimate_in_all_fields(node)
        if type(node) is Or:
            total = 0
            for child in node.children:  # faster than `sum`, which would call back into Python
                total += self.estimate(child)
            return total
        return (
            min(map(self.estimate, node.children), default=1) if type(node) is And else self.statistics.pages
        )

    def _estimate_in_all_fields(self, phrase: Terms) -> int:
        words = []
        for slot in range(phrase.slot, phrase.slot + len(phrase.terms) * FIELD_COUNT, FIELD_COUNT):
            if not any(counts := self.counts[slot : slot + FIELD_COUNT]):
                return 0
            words.append(counts)
        return sum(map(min, *words))

    def check_work(self) -> None:
        """Refuse a finished program that would read far more postings than any real query does."""
        if self.lookups.slots <= _FEW_SLOTS:
            return
        most = max(MAX_POSTINGS, MAX_POSTINGS_PER_PAGE * self.statistics.pages)
        if _PHRASE_COST * sum(self.counts) > most and self._postings() > most:
            raise QueryError("the query is too much work; use fewer words, phrases or short prefixes")

    def work(self) -> int:
        """About how many steps the program takes when it is interpreted."""
        return _STEPS_PER_POSTING * self._postings()

    def _postings(self) -> int:
        """The postings that the program reads. A phrase reads only the pages of its rarest word."""
        total = 0
        for numbers in _INSTRUCTION.iter_unpack(self.program):
            operation, _, _, slot, words = map(int, numbers[:5])
            if operation == op.MATCH_TERMS:
                slots = range(slot, slot + words * FIELD_COUNT, FIELD_COUNT)
                rarest = min(sum(self.counts[first : first + FIELD_COUNT]) for first in slots)
                total += rarest * (words * _PHRASE_COST if words > 1 else 1)
            total += self.statistics.pages // (
                1 if operation in (op.MATCH_ALL, op.IN_RANGE) else _PAGES_PER_STEP
            )
        return total

    def emit(self, operation: int, target: int, source: int, weight: float = 0) -> None:
        self.program += instruction(operation, target, source, 0, 0, weight, 0)

    def save_matches(self) -> None:
        """Make `Shard.top` also return the set of all matches. Call this right after `match`."""
        self.saves_matches = True
        self.emit(op.SAVE_MATCHES, 0, 0)

    def find(self, node: Node) -> None:
        """Write the whole program for a bound query, scoring its terms as they match."""
        self.program = b""
        self.match(node, DEFERRED if self.lookups.slots <= MAX_DEFERRED_TERMS * FIELD_COUNT else SCORED)
        self.program += _COLLECTING

    def match(self, node: Node, scoring: int, target: int = 0, within: int = ANYWHERE) -> None:
        """Add the pages that match a bound query to the target, using the registers above it."""
        if type(node) is Terms:
            how = SCORED if node.as_prefix and scoring else scoring  # a prefix cannot be deferred
            words, shape = len(node.terms), self.field_bits | node.foreign << FIELD_COUNT
            self.program += instruction(op.MATCH_TERMS, target, within, node.slot, words, how, shape)
        elif type(node) is Or:
            for child in node.children:
                if not self.estimate(child):
                    self.has_dead_end |= type(child) is not Terms or not child.foreign
                elif type(child) is Terms or type(child) is Or:
                    self.match(child, scoring, target, within)
                else:
                    self.match(child, min(scoring, SCORED), target + 1, within)
                    self.program += _on_next(op.UNITE, target)
        elif type(node) is Range:
            self.program += instruction(op.IN_RANGE, target, ANYWHERE, node.column, 0, node.low, node.high)
        else:
            self._match_all(node.children if type(node) is And else [node], scoring, target, within)

    def _match_all(self, nodes: Sequence[Node], scoring: int, target: int, within: int) -> None:
        """Intersect into an empty target, rarest node first, so that the others read only its pages."""
        needed, excluded = [], []
        for node in nodes:
            if type(node) is Not:
                excluded.append(node.child)
            else:
                needed.append(node)
        if len(needed) > 1:
            needed.sort(key=self.estimate)
        if needed:
            self.match(needed[0], scoring, target, within)
        else:
            self.emit(op.MATCH_ALL, target, ANYWHERE)
        for done in range(1, len(needed)):
            self.match(needed[done], scoring, target + 1, target)
            least = (
                self.scorer.takes_least
                and _counts_words(needed[done])
                and any(map(_counts_words, needed[:done]))
            )
            self.program += _on_next(op.INTERSECT_LEAST if least else op.INTERSECT, target)
        for node in excluded:
            field_bits, self.field_bits = self.field_bits, _FIRST_TIER  # boilerplate excludes no page
            self.match(node, UNSCORED, target + 1, target)
            self.field_bits = field_bits
            self.program += _on_next(op.SUBTRACT, target)


@cache
def _on_next(operation: int, target: int) -> bytes:
    """An operation on two sets, whose source is the register after the target."""
    return instruction(operation, target, target + 1, 0, 0, 0, 0)


def _counts_words(node: Node) -> bool:
    """Whether a node matches words of a page's text, unlike a filter or an exclusion."""
    return any(
        isinstance(leaf, Terms) and leaf.fields[0] in (fields.TITLE, fields.EXACT) for leaf in wanted(node)
    )
