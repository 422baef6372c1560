"""The default ranking: a sum of signals, times the page's prior."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from search.executor.planner import Plan, instruction
from search.executor.program import ALL_FIELDS, BOOST, MATCH_TERMS, OPERAND, PROXIMITY
from search.executor.similarity import SCORED, FieldScoring, Scorer, idf
from search.index import fields
from search.index.fields import ANCHOR, BODY, BOUNDARY, EXACT, EXACT_ANCHOR, HEADING
from search.query.leaves import qualified_parts
from search.query.relaxing import STOP_WORDS
from search.query.tree import Terms, Text, variant_texts
from search.ranking import weights

_LABELS = (fields.TITLE, HEADING, fields.URL_WORDS, fields.SECTION_ID, ANCHOR)
_WORD_FIELDS = tuple(dict.fromkeys((*_LABELS, *fields.DEFAULT_FIELDS)))
_IDENTIFIER_FIELDS = (*_LABELS, EXACT)
_PHRASE_FIELDS = (BODY, HEADING, ANCHOR)
_MAX_WORDS = 512  # distinct ones that count in the score
_MAX_CLOSE_WORDS = 32  # of a long query, only so many count in the signals that read positions

WEIGHTED_COUNTS = Scorer(
    {field: FieldScoring(weights.FIELD[field], 0.0, 1 - b, b) for field, b in weights.LENGTH_DISCOUNT.items()}
)


class Occurrences(NamedTuple):
    """A BM25F signal: occurrences are weighted by field, added up, and then saturated."""

    kind: str
    words: Sequence[bytes]
    spellings: Sequence[Terms]  # one for each way that the index's languages stem the words
    worth: float
    has_own_idf: bool = False  # otherwise the sum of its words' idf is used
    variants: Sequence[Terms] = ()  # whose occurrences count as well


class Proximity(NamedTuple):
    """A signal of how much of the query is in one heading, one link text or a few words of the body."""

    kind: str
    field: int


Signal = Occurrences | Proximity


class Signals:
    """Binds a query's signals to a plan: `broad` ones for every match, `fine` ones for the best few."""

    def __init__(self, plan: Plan, leaves: Sequence[Text | Terms], typed: Sequence[bytes]) -> None:
        """`typed` is the query's words as one phrase."""
        self._plan = plan
        texts = [leaf for leaf in leaves if isinstance(leaf, Text)]
        sequence = [word for text in texts for word in text.words]
        self._words = {
            word: self._stemmed("word", [word], _WORD_FIELDS, _worth(word) * repeats, True)
            for word, repeats in islice(Counter(sequence).items(), _MAX_WORDS)
        }
        self._add_variants(texts)
        self._forms = {word: plan.lookups.add([word], (EXACT, EXACT_ANCHOR)) for word in self._words}
        self._boundary = plan.lookups.add([BOUNDARY], (HEADING, EXACT_ANCHOR))
        self._word_weights: dict[bytes, float] = {}
        self.broad: list[Signal] = [*self._words.values(), *self._unstemmed(leaves, texts)]
        self.fine: list[Signal] = list(self._positional(sequence, typed)) if sequence else []
        if len(texts) == 1 and (parts := qualified_parts(texts[0])):
            self.fine += self._member(*parts[-2:])

    def _stemmed(
        self, kind: str, words: Sequence[bytes], where: tuple[int, ...], worth: float, own_idf: bool = False
    ) -> Occurrences:
        spellings = [self._plan.lookups.add(stems, where) for stems in self._plan.stems(words)]
        return Occurrences(kind, words, spellings, worth, own_idf)

    def _add_variants(self, texts: Sequence[Text]) -> None:
        """Count a variant as each word that it stands for, unless the query has its words anyway."""
        for text in texts:
            for variant in variant_texts(text) if text.variants else ():
                if not self._words.keys() >= set(variant.words):
                    spellings = self._stemmed("", variant.words, _WORD_FIELDS, 0).spellings
                    for word in self._words.keys() & set(text.words) - set(variant.words):
                        signal = self._words[word]
                        self._words[word] = signal._replace(variants=[*signal.variants, *spellings])

    def _unstemmed(self, leaves: Sequence[Text | Terms], texts: Sequence[Text]) -> Iterator[Signal]:
        add = self._plan.lookups.add
        for word, form in self._forms.items():
            if word not in STOP_WORDS or len(self._forms) == 1:
                yield Occurrences("exact form", [word], [form], weights.EXACT_FORM)
        for name in dict.fromkeys(name for text in texts for name in text.identifiers):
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
        for pair in list(dict.fromkeys(pairwise(sequence)))[:_MAX_CLOSE_WORDS]:
            yield self._stemmed("adjacent", pair, _PHRASE_FIELDS, weights.ADJACENT)
            yield self._stemmed("adjacent", pair[::-1], _PHRASE_FIELDS, weights.REVERSED)
        whole = [BOUNDARY, *typed, BOUNDARY]
        yield self._stemmed("whole label", whole, (HEADING, ANCHOR), weights.WHOLE_LABEL)
        if len(typed) > 2:
            yield self._stemmed("whole query", typed, _PHRASE_FIELDS, weights.WHOLE_QUERY)
        yield Proximity("one heading", HEADING)
        yield Proximity("one link text", EXACT_ANCHOR)
        if len(self._words) > 1:
            yield Proximity("close together", BODY)

    def _member(self, owner: Text, member: Text) -> Iterator[Signal]:
        """The page that defines String.trim has the heading "trim", and a title that starts with String."""
        yield self._stemmed("member", [BOUNDARY, *member.words, BOUNDARY], (HEADING,), weights.MEMBER)
        yield self._stemmed("owner", [BOUNDARY, *owner.words], (HEADING,), weights.OWNER)

    def emit(self, signal: Signal, field_bits: int = ALL_FIELDS) -> None:
        """Add the instructions that add a signal to the scores in register 0."""
        if isinstance(signal, Proximity):
            self._emit_proximity(signal.field)
            return
        plan, k1 = self._plan, weights.HALF_SATURATION.get(signal.kind, weights.K1)
        for terms in (*signal.spellings, *signal.variants):
            plan.program += instruction(MATCH_TERMS, 1, 0, terms.slot, len(terms.terms), SCORED, field_bits)
        weight = self._idf(signal) if signal.has_own_idf else sum(map(self._weight, signal.words))
        plan.emit(BOOST, 0, 1, signal.worth * weight, k1)

    def _emit_proximity(self, field: int) -> None:
        plan = self._plan
        words = [word for word in self._words if field != BODY or word not in STOP_WORDS][:_MAX_CLOSE_WORDS]
        total = sum(map(self._weight, words))
        shares = [
            (terms.slot, self._weight(word) / total)
            for word in words
            for terms in ([self._forms[word]] if field == EXACT_ANCHOR else self._words[word].spellings)
            if plan.doc_freq(terms, field) or (field == BODY and plan.doc_freq(terms, fields.TITLE))
        ]
        if shares:
            worth, strictness = weights.PROXIMITY[field]
            boundary = self._boundary.slot + field
            plan.program += instruction(PROXIMITY, 0, 0, boundary, len(shares), worth * total, strictness)
            for slot, share in shares:
                plan.program += instruction(OPERAND, 0, 0, slot, 1, share, 0)

    def _idf(self, signal: Occurrences) -> float:
        """The idf of a signal's term, from the field in which it is most common."""
        counts = self._plan.counts
        pages = sum([max(counts[terms.slot : terms.slot + fields.FIELD_COUNT]) for terms in signal.spellings])
        pages = pages or max(map(self._plan.estimate, signal.variants), default=0)
        return idf(pages, self._plan.statistics.pages)

    def _weight(self, word: bytes) -> float:
        """The weight of a query word; 0 for other terms of a phrase, such as BOUNDARY."""
        if word in self._words and word not in self._word_weights:
            self._word_weights[word] = self._idf(self._words[word]) * _worth(word)
        return self._word_weights.get(word, 0.0)


def label(signal: Signal) -> str:
    if isinstance(signal, Proximity) or not signal.words:
        return signal.kind
    words = b" ".join(signal.words).strip(b" " + BOUNDARY).decode(errors="replace")
    return f"{signal.kind} {words!r}"


def _worth(word: bytes) -> float:
    return weights.STOP_WORD if word in STOP_WORDS else 1.0
