"""Chooses the terms that a snippet looks for."""

from collections.abc import Iterator, Sequence
from struct import pack

from search.executor.passages import MAX_SNIPPET_TERMS, TERM_SIZE
from search.executor.planner import Plan
from search.executor.shard import Shard
from search.executor.similarity import PRESENCE, idf
from search.index.fields import BODY, EXACT
from search.query.leaves import phrase
from search.query.relaxing import STOP_WORDS
from search.query.tree import Terms, Text, variant_texts

_COMPLETIONS = 8  # of one prefix
_COMPLETED_PREFIXES = 4
_LEAST_WORTH = 0.1  # of a word that every page has


def plan_snippet_terms(shard: Shard, leaves: Sequence[Text | Terms], typed: Sequence[bytes]) -> Plan:
    """Weight each term by its idf and length, so the whole query as a phrase (`typed`) weighs most."""
    plan = Plan(shard.statistics, PRESENCE)
    sought = list(dict.fromkeys(_sought(shard, plan, leaves, typed)))[:MAX_SNIPPET_TERMS]
    snippet_terms = [plan.lookups.add(terms, (BODY,), as_prefix) for terms, as_prefix in sought]
    plan.counts = shard.count(plan.lookups)
    for cue in snippet_terms:
        if pages := plan.doc_freq(cue, BODY):
            worth = idf(pages, shard.statistics.pages) * len(cue.terms) + _LEAST_WORTH
            plan.program += pack(f"{TERM_SIZE}d", cue.slot + BODY, len(cue.terms), worth)
    return plan


def significant_texts(leaves: Sequence[Text | Terms], fields: Sequence[int | None]) -> list[Text]:
    """The texts to mark. Stop words are marked only if the query has nothing else."""
    texts = [leaf for leaf in leaves if isinstance(leaf, Text) and leaf.field in fields]
    significant = [text for text in texts if text.quoted or not STOP_WORDS.issuperset(text.words)] or texts
    return [*significant, *(variant for text in texts for variant in variant_texts(text))]


def _sought(
    shard: Shard, plan: Plan, leaves: Sequence[Text | Terms], typed: Sequence[bytes]
) -> Iterator[tuple[tuple[bytes, ...], bool]]:
    phrases = [typed] if len(typed) > 1 else []
    phrases += (text.words for text in significant_texts(leaves, (None,)))
    prefixes = [leaf.terms[0] for leaf in leaves if isinstance(leaf, Terms) and leaf.fields == (EXACT,)]
    for number, prefix in enumerate(dict.fromkeys(prefixes)):
        yield (prefix,), True
        if number < _COMPLETED_PREFIXES:  # a stem can be shorter than its prefix; an identifier is a phrase
            forms = shard.forms_from(prefix, _COMPLETIONS, safe=False)
            phrases += (text.words for form in forms if (text := phrase(form)))
    for words in phrases:
        for stems in plan.stems(words):
            yield stems, False
