"""Chooses the terms that a snippet looks for."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from search.analysis.stemming import spellings
from search.analysis.tokens import utf8
from search.executor.lookups import Lookups
from search.executor.passages import MAX_CONCEPTS, NO_SLOT, Question, SnippetTerms
from search.executor.shard import Shard
from search.executor.similarity import idf
from search.index.fields import BODY, EXACT, FIELD_COUNT, SECTION_ID
from search.query.leaves import phrase, qualified_parts
from search.query.relaxing import STOP_WORDS
from search.query.tree import Terms, Text, variant_texts

_MAX_TERMS = 256
_COMPLETIONS = 8  # of one prefix
_COMPLETED_PREFIXES = 4
_LEAST_WORTH = 0.1  # of a word that every page has
_MAX_NAME_LEAVES = 8

Spelling = tuple[tuple[bytes, ...], bool]  # index terms in a row, and whether it is a prefix


def plan_snippet_terms(
    shard: Shard, query: str, leaves: Sequence[Text | Terms], typed: Sequence[bytes]
) -> SnippetTerms:
    """Weight each concept by its idf and length, so the whole query as a phrase (`typed`) weighs most."""
    lookups, stemmers = Lookups(), shard.statistics.stemmers
    concepts = [*islice(dict.fromkeys(_concepts(shard, leaves, typed)), MAX_CONCEPTS)]
    bits_of: dict[Spelling, int] = {}
    slots: dict[Spelling, int] = {}
    for number, concept in enumerate(concepts):
        for spelling in concept[: _MAX_TERMS // len(concepts)]:
            if spelling not in slots:
                slots[spelling] = lookups.add(spelling[0], (BODY,), spelling[1]).slot + BODY
            bits_of[spelling] = bits_of.get(spelling, 0) | 1 << number
    texts = _texts_in(leaves, (None,))
    id_slot = _id_slot(lookups, texts[0], stemmers) if len(texts) == 1 else NO_SLOT
    counts, pages = shard.count(lookups), {}
    terms, weights = array("q"), array("d")
    for spelling, slot in slots.items():
        pages[spelling] = min(counts[slot : slot + len(spelling[0]) * FIELD_COUNT : FIELD_COUNT])
        if pages[spelling]:
            terms.extend((slot, len(spelling[0]), bits_of[spelling]))
    for concept in concepts:
        first_held = next(filter(None, map(pages.get, concept)), 0)
        weights.append(idf(first_held, shard.statistics.pages) * len(concept[0][0]) + _LEAST_WORTH)
    return SnippetTerms(lookups, terms, weights, id_slot, _name(query, texts))


def with_question(sought: SnippetTerms, query: str, has_phrase: bool, least_score: float) -> SnippetTerms:
    return sought._replace(question=Question(query, sum(sought.weights[has_phrase:]) or 1, least_score))


def significant_texts(leaves: Sequence[Text | Terms], fields: Sequence[int | None]) -> list[Text]:
    """The texts to mark. Stop words are marked only if the query has nothing else."""
    texts = _texts_in(leaves, fields)
    return [
        text for text in texts if text.quoted or text.variants or not STOP_WORDS.issuperset(text.words)
    ] or texts


def _texts_in(leaves: Sequence[Text | Terms], fields: Sequence[int | None]) -> list[Text]:
    return [leaf for leaf in leaves if type(leaf) is Text and leaf.field in fields]


def spellings_of(text: Text) -> list[Text]:
    """A text and its variants. The "in" of "log in" is marked only as a part of "login"."""
    if not text.variants:
        return [text]
    return [*(() if STOP_WORDS.issuperset(text.words) else [text]), *variant_texts(text)]


def _concepts(
    shard: Shard, leaves: Sequence[Text | Terms], typed: Sequence[bytes]
) -> Iterator[tuple[Spelling, ...]]:
    """The spellings of each concept, the typed one first."""
    stemmers = shard.statistics.stemmers
    if len(typed) > 1:
        yield _stemmed([Text(typed)], stemmers)
    for text in significant_texts(leaves, (None,)):
        if written := _stemmed(spellings_of(text), stemmers):
            yield written
        if not text.quoted and (parts := qualified_parts(text)):  # a heading may have only the last part
            yield _stemmed(parts[-1:], stemmers)
    prefixes = [leaf.terms[0] for leaf in leaves if type(leaf) is Terms and leaf.fields == (EXACT,)]
    for number, prefix in enumerate(dict.fromkeys(prefixes)):
        # A stem can be shorter than its prefix, and an identifier is a phrase.
        forms = shard.forms_from(prefix, _COMPLETIONS, safe=False) if number < _COMPLETED_PREFIXES else ()
        yield (((prefix,), True), *_stemmed(filter(None, map(phrase, forms)), stemmers))


def _stemmed(texts: Iterable[Text], stemmers: tuple[str, ...]) -> tuple[Spelling, ...]:
    found: tuple[Spelling, ...] = ()
    for text in texts:
        for stems, _ in spellings(text.words, stemmers):
            found += ((stems, False),)
    return found


def _id_slot(lookups: Lookups, text: Text, stemmers: tuple[str, ...]) -> int:
    """An id may leave out what qualifies a name."""
    text = (qualified_parts(text) or [text])[-1]
    term = text.identifiers[-1:] or spellings(text.words[:1], stemmers)[0][0]
    return lookups.add(term, (SECTION_ID,)).slot + SECTION_ID


def _name(query: str, texts: Sequence[Text]) -> str:
    """The part of the query that holds its words, as typed."""
    if not 0 < len(texts) <= _MAX_NAME_LEAVES:
        return ""
    spans: list[int] = []
    for text in texts:
        if text.quoted:
            return b" ".join([word for each in texts for word in each.words]).decode()
        spans += text.span
    return utf8(query)[min(spans) : max(spans)].decode(errors="ignore")
