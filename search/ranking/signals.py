"""The default ranking: a sum of signals, times the page's prior."""

from collections.abc import Iterator, Sequence
from itertools import chain, filterfalse, islice, pairwise, repeat
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from search.analysis.stemming import spellings
from search.executor.planner import Plan, instruction
from search.executor.program import ALL_FIELDS, BOOST, MATCH_TERMS, OPERAND, PROXIMITY, REPORT, SELECT
from search.executor.similarity import SCORED, FieldScoring, Scorer, idf
from search.index import fields
from search.index.fields import ANCHOR, BODY, BOUNDARY, EXACT, EXACT_ANCHOR, HEADING
from search.query.leaves import qualified_parts
from search.query.relaxing import STOP_WORDS
from search.query.tree import Terms, Text, variant_texts
from search.ranking import weights
from search.ranking.everyday_words import rarities

_LABELS = (fields.TITLE, HEADING, fields.URL_WORDS, fields.SECTION_ID, ANCHOR)
_WORD_FIELDS = tuple(dict.fromkeys((*_LABELS, *fields.DEFAULT_FIELDS)))
_IDENTIFIER_FIELDS = (*_LABELS, EXACT)
_PHRASE_FIELDS = (BODY, HEADING, ANCHOR)
_MAX_WORDS = 512  # distinct ones that count in the score
_MAX_CLOSE_WORDS = 32  # of a long query, only so many count in the signals that read positions
_IDENTIFIERS = attrgetter("identifiers")
_SELECTING, _REPORTING = instruction(SELECT, 0, 0, 0, 0, 0, 0), instruction(REPORT, 0, 0, 0, 0, 0, 0)

WEIGHTED_COUNTS = Scorer(
    {field: FieldScoring(weights.FIELD[field], 0.0, 1 - b, b) for field, b in weights.LENGTH_DISCOUNT.items()}
)


class Occurrences(Struct, gc=False):
    """A BM25F signal: occurrences are weighted by field, added up, and then saturated."""

    kind: str
    words: Sequence[bytes]
    spellings: Sequence[Terms]  # one for each way that the index's languages stem the words
    worth: float
    has_own_idf: bool = False  # otherwise the sum of its words' idf is used
    variants: Sequence[Terms] = ()  # whose occurrences count as well


class Proximity(Struct, gc=False):
    """A signal of how much of the query is in one heading, one link text or a few words of the body."""

    kind: str
    field: int


Signal = Occurrences | Proximity

_IN_LABELS = Proximity("one heading", HEADING), Proximity("one link text", EXACT_ANCHOR)
_IN_BODY = Proximity("close together", BODY)


class Signals:
    """A query's signals: `broad` ones for every match, and `fine` ones for the best few.

    The broad ones are bound to the query's plan. `bind_fine` adds the terms of the fine ones to a copy of
    it, so that only the segments of those few pages look them up.
    """

    def __init__(self, plan: Plan, leaves: Sequence[Text | Terms], typed: Sequence[bytes]) -> None:
        """`typed` is the query's words as one phrase."""
        self._plan, self._typed = plan, typed
        self._unknown_stems: set[bytes] = set()
        self._texts: list[Text] = []
        self._sequence: list[bytes] = []
        for leaf in leaves:
            if type(leaf) is Text:
                self._texts.append(leaf)
                self._sequence += leaf.words
        self._words: dict[bytes, Occurrences] = {}
        self._forms: dict[bytes, Terms] = {}
        for word in self._sequence:
            if word in self._words:
                self._words[word].worth += _worth(word)
            elif len(self._words) < _MAX_WORDS:
                self._words[word] = Occurrences("word", [word], self._spellings([word]), _worth(word), True)
                self._forms[word] = plan.lookups.add([word], (EXACT, EXACT_ANCHOR))
        self._joined: dict[bytes, list[Terms]] = {}  # for "help" in "help desk", the terms of "helpdesk"
        self._add_variants(self._texts)
        self._position_worth = 1.0
        self._word_weights: dict[bytes, float] = {}
        self.broad: list[Signal] = [*self._words.values(), *self._unstemmed(leaves, self._texts)]
        self.fine: list[Signal] = []

    def weigh_as_question(self) -> None:
        """Call it before `bind_fine`."""
        self._position_worth = weights.POSITIONS_IN_QUESTION
        for word, factor in rarities(self._words).items():
            self._words[word].worth *= factor

    def bind_fine(self) -> None:
        """Call it once the plan has its counts."""
        self._plan = self._plan.with_program(b"")
        self._plan.lookups = replace(self._plan.lookups)
        self._boundary = self._plan.lookups.add([BOUNDARY], (HEADING, EXACT_ANCHOR)).slot
        for word, signal in self._words.items():
            self._word_weights[word] = self._idf(signal) * _worth(word)
            for terms in signal.spellings:
                if not self._plan.estimate(terms):
                    self._unknown_stems.update(terms.terms)
        if self._sequence:
            self.fine += self._positional(self._sequence, self._typed)
        if len(self._texts) == 1 and (parts := qualified_parts(self._texts[0])):
            self.fine += self._member(*parts[-2:])

    def _spellings(self, words: Sequence[bytes], where: tuple[int, ...] = _WORD_FIELDS) -> list[Terms]:
        """Leaves out those that are known to be in no page."""
        found = []
        for stems, _ in spellings(words, self._plan.statistics.stemmers):
            if self._unknown_stems.isdisjoint(stems):
                found.append(self._plan.lookups.add(stems, where))
        return found

    def _phrase(self, kind: str, words: Sequence[bytes], where: tuple[int, ...], worth: float) -> Occurrences:
        return Occurrences(kind, words, self._spellings(words, where), worth * self._position_worth)

    def _add_variants(self, texts: Sequence[Text]) -> None:
        """Count a variant as each word that it stands for, unless the query has its words anyway."""
        for text in texts:
            for variant in variant_texts(text) if text.variants else ():
                if not self._words.keys() >= set(variant.words):
                    written = self._spellings(variant.words)
                    for word in self._words.keys() & set(text.words) - set(variant.words):
                        self._words[word].variants = [*self._words[word].variants, *written]
                        if self._joins(word, variant):
                            self._joined.setdefault(word, []).extend(written)

    def _joins(self, word: bytes, variant: Text) -> bool:
        """Whether the variant is this word and its neighbours in the query, written as one."""
        joined, *others = variant.words
        return not others and word in joined and joined in b"".join(self._sequence)

    def _unstemmed(self, leaves: Sequence[Text | Terms], texts: Sequence[Text]) -> Iterator[Signal]:
        add = self._plan.lookups.add
        for word, form in self._forms.items():
            if word not in STOP_WORDS or len(self._forms) == 1:
                yield Occurrences("exact form", [word], [form], weights.EXACT_FORM)
        for name in dict.fromkeys(chain.from_iterable(map(_IDENTIFIERS, texts))):
            terms = add([name], _IDENTIFIER_FIELDS)
            yield Occurrences("identifier", [name], [terms], weights.IDENTIFIER, True)
        for leaf in leaves:
            if not isinstance(leaf, Terms) or leaf.fields == (fields.FACET,):
                continue
            if leaf.fields != (fields.LOCATION,):
                terms = add(leaf.terms, _IDENTIFIER_FIELDS, as_prefix=True)
                yield Occurrences("prefix", leaf.terms, [terms], 1.0, True)
            elif not leaf.as_prefix and len(leaves) == 2 and texts:  # a pasted URL, and its words
                terms = add(leaf.terms, leaf.fields)
                yield Occurrences("URL", [], [terms], weights.PASTED_URL * len(texts[0].words), True)

    def _positional(self, sequence: Sequence[bytes], typed: Sequence[bytes]) -> Iterator[Signal]:
        for pair in islice(dict.fromkeys(pairwise(sequence)), _MAX_CLOSE_WORDS):
            yield self._phrase("adjacent", pair, _PHRASE_FIELDS, weights.ADJACENT)
            yield self._phrase("adjacent", pair[::-1], _PHRASE_FIELDS, weights.REVERSED)
        whole = [BOUNDARY, *typed, BOUNDARY]
        yield self._phrase("whole label", whole, (HEADING, ANCHOR), weights.WHOLE_LABEL)
        if len(typed) > 2:
            yield self._phrase("whole query", typed, _PHRASE_FIELDS, weights.WHOLE_QUERY)
        yield from _IN_LABELS
        if len(self._words) > 1:
            yield _IN_BODY

    def _member(self, owner: Text, member: Text) -> Iterator[Signal]:
        """The page that defines String.trim has the heading "trim", and a title that starts with String."""
        yield self._phrase("member", [BOUNDARY, *member.words, BOUNDARY], (HEADING,), weights.MEMBER)
        yield self._phrase("owner", [BOUNDARY, *owner.words], (HEADING,), weights.OWNER)

    def program(self, signals: Sequence[Signal], field_bits: int = ALL_FIELDS) -> bytes:
        """The instructions that add some signals to the scores in register 0."""
        program = b""
        for signal in signals:
            if isinstance(signal, Proximity):
                program += self._proximity_program(signal.field)
            elif signal.spellings:
                for terms in (*signal.spellings, *signal.variants):
                    program += instruction(
                        MATCH_TERMS, 1, 0, terms.slot, len(terms.terms), SCORED, field_bits
                    )
                weight = self._idf(signal) if signal.has_own_idf else self._weight(signal.words)
                k1 = weights.HALF_SATURATION.get(signal.kind, weights.K1)
                program += instruction(BOOST, 0, 1, 0, 0, signal.worth * weight, k1)
        return program

    def rescoring(self, signals: Sequence[Signal], field_bits: int = ALL_FIELDS) -> Plan:
        """A plan for `Shard.rescore`."""
        return self._plan.with_program(_SELECTING + self.program(signals, field_bits) + _REPORTING)

    def _proximity_program(self, field: int) -> bytes:
        counts, also = self._plan.counts, fields.TITLE if field == BODY else field
        words = [*filterfalse(STOP_WORDS.__contains__, self._words)] if field == BODY else [*self._words]
        del words[_MAX_CLOSE_WORDS:]
        total, operands = self._weight(words), []
        for word in words:
            stemmed = (*self._words[word].spellings, *self._joined.get(word, ()))
            for terms in [self._forms[word]] if field == EXACT_ANCHOR else stemmed:
                if counts[terms.slot + field] or counts[terms.slot + also]:
                    share = self._word_weights[word] / total
                    operands.append(instruction(OPERAND, 0, 0, terms.slot, 1, share, 0))
        if not operands:
            return b""
        worth, strictness = weights.PROXIMITY[field]
        worth *= self._position_worth * total
        opening = instruction(PROXIMITY, 0, 0, self._boundary + field, len(operands), worth, strictness)
        return opening + b"".join(operands)

    def _idf(self, signal: Occurrences) -> float:
        """The idf of a signal's term, from the field in which it is most common."""
        counts, pages = self._plan.counts, 0
        for terms in signal.spellings:
            pages += max(counts[terms.slot : terms.slot + fields.FIELD_COUNT])
        pages = pages or max(map(self._plan.estimate, signal.variants), default=0)
        return idf(pages, self._plan.statistics.pages)

    def _weight(self, words: Sequence[bytes]) -> float:
        """The weight of some query words. Other terms of a phrase, such as BOUNDARY, have none."""
        return sum(map(self._word_weights.get, words, repeat(0.0)))


def label(signal: Signal) -> str:
    if isinstance(signal, Proximity) or not signal.words:
        return signal.kind
    words = b" ".join(signal.words).strip(b" " + BOUNDARY).decode(errors="replace")
    return f"{signal.kind} {words!r}"


def _worth(word: bytes) -> float:
    return weights.STOP_WORD if word in STOP_WORDS else 1.0
