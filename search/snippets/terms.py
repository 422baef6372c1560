"""Chooses the terms that a snippet looks for."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import islice

from search.executor.passages import MAX_CONCEPTS, NO_SLOT, Question, SnippetTerms
from search.executor.planner import Plan
from search.executor.shard import Shard
from search.executor.similarity import PRESENCE, idf
from search.index.fields import BODY, EXACT, SECTION_ID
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
    plan = Plan(shard.statistics, PRESENCE)
    concepts = [*islice(dict.fromkeys(_concepts(shard, plan, leaves, typed)), MAX_CONCEPTS)]
    bits_of: dict[Spelling, int] = {}
    for number, spellings in enumerate(concepts):
        for spelling in spellings[: _MAX_TERMS // len(concepts)]:
            bits_of[spelling] = bits_of.get(spelling, 0) | 1 << number
    bound = {spelling: plan.lookups.add(spelling[0], (BODY,), spelling[1]) for spelling in bits_of}
    texts = [leaf for leaf in leaves if isinstance(leaf, Text) and leaf.field is None]
    id_slot = _id_slot(plan, texts[0]) if len(texts) == 1 else NO_SLOT
    plan.counts = shard.count(plan.lookups)
    pages = {spelling: plan.doc_freq(terms, BODY) for spelling, terms in bound.items()}
    terms, weights = array("q"), array("d")
    for spelling, bits in bits_of.items():
        if pages[spelling]:
            terms.extend((bound[spelling].slot + BODY, len(spelling[0]), bits))
    for spellings in concepts:
        first_held = next(filter(None, map(pages.get, spellings)), 0)
        weights.append(idf(first_held, shard.statistics.pages) * len(spellings[0][0]) + _LEAST_WORTH)
    return SnippetTerms(plan.lookups, terms, weights, id_slot, _name(query, texts))


def with_question(sought: SnippetTerms, query: str, has_phrase: bool, least_score: float) -> SnippetTerms:
    return sought._replace(question=Question(query, sum(sought.weights[has_phrase:]) or 1, least_score))


def significant_texts(leaves: Sequence[Text | Terms], fields: Sequence[int | None]) -> list[Text]:
    """The texts to mark. Stop words are marked only if the query has nothing else."""
    texts = [leaf for leaf in leaves if isinstance(leaf, Text) and leaf.field in fields]
    return [
        text for text in texts if text.quoted or text.variants or not STOP_WORDS.issuperset(text.words)
    ] or texts


def spellings_of(text: Text) -> list[Text]:
    """A text and its variants. The "in" of "log in" is marked only as a part of "login"."""
    if not text.variants:
        return [text]
    return [*(() if STOP_WORDS.issuperset(text.words) else [text]), *variant_texts(text)]


def _concepts(
    shard: Shard, plan: Plan, leaves: Sequence[Text | Terms], typed: Sequence[bytes]
) -> Iterator[tuple[Spelling, ...]]:
    """The spellings of each concept, the typed one first."""

    def spellings(*phrases: Sequence[bytes]) -> tuple[Spelling, ...]:
        return tuple([(stems, False) for words in phrases for stems in plan.stems(words)])

    if len(typed) > 1:
        yield spellings(typed)
    for text in significant_texts(leaves, (None,)):
        if written := spellings(*(each.words for each in spellings_of(text))):
            yield written
        if not text.quoted and (parts := qualified_parts(text)):  # a heading may have only the last part
            yield spellings(parts[-1].words)
    prefixes = [leaf.terms[0] for leaf in leaves if isinstance(leaf, Terms) and leaf.fields == (EXACT,)]
    for number, prefix in enumerate(dict.fromkeys(prefixes)):
        # A stem can be shorter than its prefix, and an identifier is a phrase.
        forms = shard.forms_from(prefix, _COMPLETIONS, safe=False) if number < _COMPLETED_PREFIXES else ()
        yield (((prefix,), True), *spellings(*(whole.words for form in forms if (whole := phrase(form)))))


def _id_slot(plan: Plan, text: Text) -> int:
    """An id may leave out what qualifies a name."""
    text = (qualified_parts(text) or [text])[-1]
    term = text.identifiers[-1:] or next(iter(plan.stems(text.words[:1])))
    return plan.lookups.add(term, (SECTION_ID,)).slot + SECTION_ID


def _name(query: str, texts: Sequence[Text]) -> str:
    """The part of the query that holds its words, as typed."""
    if not 0 < len(texts) <= _MAX_NAME_LEAVES:
        return ""
    start, end = min(text.span[0] for text in texts), max(text.span[1] for text in texts)
    if any(text.quoted for text in texts):
        return b" ".join(word for text in texts for word in text.words).decode()
    return query.encode("utf-8", "replace")[start:end].decode(errors="ignore")
