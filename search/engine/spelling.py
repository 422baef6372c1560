"""Corrects the words that the index lacks, and completes the one being typed."""

import re
from collections.abc import Iterator

from search.analysis.folding import fold
from search.analysis.stemming import stem
from search.analysis.tokenizer import MAX_IDENTIFIER_BYTES, WORD
from search.analysis.tokens import tokens_of, utf8
from search.executor.planner import Plan
from search.executor.shard import MatchSet, Shard
from search.executor.similarity import PRESENCE
from search.index.fields import EXACT
from search.query.tree import Node, Terms, Text, wanted

MIN_LENGTH = 4  # a shorter word is one edit from too many others
TWO_EDITS_FROM = 8  # characters
MAX_CORRECTIONS = 8  # in one query
_MAX_LOOKUPS = 4 * MAX_CORRECTIONS  # in the vocabulary, for one query

_JOINER = re.compile(rb"[-_.:]")
_UNFINISHED = re.compile(r"(?:--)?\w[\w.+#-]*(?:::[\w.+#-]*)*$")


def correct(shard: Shard, query: str, tree: Node, nothing_matches: bool, safe: bool) -> str | None:
    """The query with its unknown words replaced, or None if there is nothing to correct."""
    encoded = utf8(query)
    texts = [leaf for leaf in wanted(tree) if isinstance(leaf, Text) and leaf.is_loose]
    changes: list[tuple[int, int, bytes]] = []
    lookups = iter(range(_MAX_LOOKUPS, 0, -1))

    def nearest(form: bytes) -> bytes | None:
        return _nearest(shard, form, safe) if next(lookups, 0) else None

    for text, unknown in _suspects(shard, texts, nothing_matches):
        start, end = text.span
        if text.identifiers and (whole := nearest(text.identifiers[-1])):
            changes.append((start, end, whole))
        else:  # try the longest identifier around a word before the word
            for low, high, kind, form in reversed(tokens_of(encoded[start:end])):
                holds_unknown = form in unknown if kind == WORD else form in text.identifiers and unknown
                overlaps = changes and start <= changes[-1][0] < start + high and start + low < changes[-1][1]
                if holds_unknown and not overlaps and (better := nearest(form)):
                    changes.append((start + low, start + high, better))
        if len(changes) >= MAX_CORRECTIONS:
            break
    corrected_query = encoded
    for start, end, better in sorted(changes, reverse=True):
        corrected_query = corrected_query[:start] + better + corrected_query[end:]
    return corrected_query.decode() if fold(corrected_query.decode()) != fold(encoded.decode()) else None


def _suspects(shard: Shard, texts: list[Text], nothing_matches: bool) -> Iterator[tuple[Text, set[bytes]]]:
    """Yield the texts with words that no page has or, if nothing matches, with such an identifier."""
    plan = Plan(shard.statistics, PRESENCE)
    words = {word: plan.bind(Text([word]), anchors=True) for text in texts for word in text.words}
    wholes = [plan.lookups.add(text.identifiers[-1:] or text.words[:1], (EXACT,)) for text in texts]
    plan.counts = shard.count(plan.lookups)
    for text, whole in list(zip(texts, wholes, strict=True))[:_MAX_LOOKUPS]:
        unknown = {word for word in text.words if not _occurs(shard, plan, words[word])}
        if unknown or (nothing_matches and text.identifiers and not plan.estimate(whole)):
            yield text, unknown


def _occurs(shard: Shard, plan: Plan, word: Node) -> bool:
    """Whether any page matches a word. With several languages, the counts alone cannot tell."""
    if isinstance(word, Terms):
        return plan.estimate(word) > 0
    plan.find(word)
    return shard.top(plan, 0, safe=False)[1] > 0


def _nearest(shard: Shard, form: bytes, safe: bool) -> bytes | None:
    """The correction with the fewest edits, then the most pages. Digits are never changed."""
    from rapidfuzz.distance import OSA

    typed = form.decode()
    if sum(map(str.isalpha, typed)) < MIN_LENGTH:
        return None
    digits = re.findall(rb"\d+", form)
    for edits in (1, 2)[: 1 + (len(typed) >= TWO_EDITS_FROM)]:
        near = shard.forms_near(form, edits, safe)
        if others := [other for other in near if re.findall(rb"\d+", other) == digits]:
            return min(others, key=lambda other: (OSA.distance(typed, other.decode()), -near[other], other))
    return None


def completions(shard: Shard, text: str, count: int, safe: bool, among: MatchSet) -> list[str]:
    """`text` with its last word finished in each of the ways that are most common among some pages."""
    unfinished = _UNFINISHED.search(text, max(len(text) - MAX_IDENTIFIER_BYTES, 0))
    if not unfinished:
        return []
    forms = shard.forms_from(utf8(fold(unfinished[0])), 3 * count, safe, among)
    most_common = sorted(forms, key=lambda form: (-forms[form], form))
    for stemmer in shard.statistics.stemmers:
        most_common = _first_of_each_stem(most_common, stemmer)
    return [text[: unfinished.start()] + form.decode() for form in most_common[:count]]


def _first_of_each_stem(forms: list[bytes], stemmer: str) -> list[bytes]:
    """Keep one word of each stem, since inflections find the same pages. Keep all identifiers."""
    by_stem: dict[bytes, bytes] = {}
    for form, term in zip(forms, stem(forms, stemmer), strict=True):
        by_stem.setdefault(form if _JOINER.search(form) else term, form)
    return list(by_stem.values())
