"""Corrects the words that the index lacks, and completes the one being typed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from search.analysis.folding import fold
from search.analysis.stemming import stem
from search.analysis.tokenizer import MAX_IDENTIFIER_BYTES, WORD
from search.analysis.tokens import tokens_of, utf8
from search.analysis.word_lists import LISTED_LANGUAGES
from search.engine.typing_errors import likelihood
from search.engine.vocabulary import Vocabulary
from search.executor.shard import MatchSet, Shard
from search.query.limits import MAX_QUERY_LENGTH
from search.query.parser import parse
from search.query.relaxing import STOP_WORDS, is_question
from search.query.tree import Node, Text, wanted

MIN_LENGTH = 4  # a shorter word is one edit from too many others
TWO_EDITS_FROM = 8  # characters
MAX_CORRECTIONS = 8  # in one query
_MAX_LOOKUPS = 4 * MAX_CORRECTIONS  # in the vocabulary, for one query
_RIVALS = 4  # equally near words that are tried with the rest of the query
_MAX_CONTEXT = 200  # characters of a query in which they are tried

_JOINER = re.compile(rb"[-_.:]")
_UNFINISHED = re.compile(r"(?:--)?\w[\w.+#-]*(?:::[\w.+#-]*)*$")


class Correction(NamedTuple):
    corrected: str | None = None  # the query to answer instead
    suggestion: str | None = None  # the query to offer, in which real words are replaced too


class _Change(NamedTuple):
    start: int  # in the bytes of the query
    end: int
    forms: Sequence[bytes]  # the nearest ones, most likely first
    is_sure: bool  # that the typed text is a mistake


def correct(shard: Shard, query: str, tree: Node, nothing_matches: bool, safe: bool) -> Correction:
    """Replace the words that no page has. A real word is replaced only in the suggestion."""
    vocabulary, encoded = Vocabulary(shard), utf8(query)
    corrector = _Corrector(vocabulary, encoded, safe, suggests=not is_question(query, tree))
    texts = [leaf for leaf in wanted(tree) if isinstance(leaf, Text) and leaf.is_loose and not leaf.variants]
    for text, unknown in _suspects(vocabulary, texts[:_MAX_LOOKUPS], nothing_matches):
        if len(corrector.changes) < MAX_CORRECTIONS:
            corrector.correct(text, unknown)
    changes = sorted(corrector.changes)
    if len(query) <= _MAX_CONTEXT and len(list(wanted(tree))) > 1:
        changes = _in_context(vocabulary, encoded, changes)
    typed = [encoded[change.start : change.end].decode() for change in changes]
    spelt = vocabulary.as_spelt([change.forms[0] for change in changes], typed, safe)
    changes = [change._replace(forms=[utf8(form)]) for change, form in zip(changes, spelt, strict=True)]
    corrected = _apply(encoded, [change for change in changes if change.is_sure])
    suggestion = _apply(encoded, changes)
    return Correction(
        corrected
        if fold(corrected) != fold(encoded.decode()) and len(corrected) <= MAX_QUERY_LENGTH
        else None,
        suggestion if fold(suggestion) != fold(corrected) and len(suggestion) <= MAX_QUERY_LENGTH else None,
    )


def _suspects(
    vocabulary: Vocabulary, texts: list[Text], nothing_matches: bool
) -> Iterator[tuple[Text, set[bytes]]]:
    """Yield the texts with words that no page has or, if nothing matches, with such an identifier."""
    words = list(dict.fromkeys(word for text in texts for word in text.words))
    held = vocabulary.pages_with_forms([*words, *((text.identifiers or text.words)[-1] for text in texts)])
    doubtful = [word for word, is_held in zip(words, held, strict=False) if not is_held]
    unknown = {word for word in doubtful if not vocabulary.pages_matching(Text([word]), anchors=True)}
    for text, is_held in zip(texts, held[len(words) :], strict=True):
        if unknown.intersection(text.words) or (nothing_matches and text.identifiers and not is_held):
            yield text, unknown.intersection(text.words)


class _Corrector:
    def __init__(self, vocabulary: Vocabulary, query: bytes, safe: bool, suggests: bool) -> None:
        self._vocabulary, self._query, self._safe, self._suggests = vocabulary, query, safe, suggests
        self._lookups_left = _MAX_LOOKUPS
        self.changes: list[_Change] = []

    def correct(self, text: Text, unknown: set[bytes]) -> None:
        """Try the whole identifier first, and the longest identifier around a word before the word."""
        start, end = text.span
        if text.identifiers and self._replace(start, end, text.identifiers[-1]):
            return
        free = end
        for low, high, kind, form in reversed(tokens_of(self._query[start:end])):
            holds_unknown = form in unknown if kind == WORD else form in text.identifiers[:-1] and unknown
            if holds_unknown and start + high <= free and self._replace(start + low, start + high, form):
                free = start + low

    def _replace(self, start: int, end: int, form: bytes) -> bool:
        """Note the nearest forms, if there are any. Digits are never changed."""
        vocabulary, typed = self._vocabulary, form.decode()
        if sum(map(str.isalpha, typed)) < MIN_LENGTH or not self._lookups_left:
            return False
        is_real = all(map(vocabulary.is_real, self._query[start:end].decode().split("-")))
        if is_real and (not self._suggests or form in STOP_WORDS):
            return False
        self._lookups_left -= 1
        digits = re.findall(rb"\d+", form)
        for edits in (1, 2)[: 1 + (len(typed) >= TWO_EDITS_FROM)]:
            near = vocabulary.shard.forms_near(form, edits, self._safe)
            if others := [other for other in near if re.findall(rb"\d+", other) == digits]:
                others.sort(key=lambda other: (-near[other] * likelihood(typed, other.decode()), other))
                # Two edits also lead from one word to another, which only a word list could rule out.
                may_be_word = others[0] in form or not LISTED_LANGUAGES.issuperset(vocabulary.stemmers)
                is_sure = not is_real and not (edits > 1 and typed.isalpha() and may_be_word)
                self.changes.append(_Change(start, end, others[:_RIVALS], is_sure))
                return True
        return False


def _in_context(vocabulary: Vocabulary, query: bytes, changes: list[_Change]) -> list[_Change]:
    """For each change, choose the form by the pages that match the whole query with it."""
    changes = [*changes]
    for at, change in enumerate(changes):
        typed, odds = fold(query[change.start : change.end].decode()), {}
        for form in change.forms if len(change.forms) > 1 else ():
            changes[at] = change._replace(forms=[form])
            pages = vocabulary.pages_matching(parse(_apply(query, changes)), anchors=True)
            odds[form] = pages * likelihood(typed, form.decode())
        changes[at] = change._replace(forms=sorted(change.forms, key=lambda form: -odds.get(form, 0)))
    return changes


def _apply(query: bytes, changes: Sequence[_Change]) -> str:
    for change in reversed(changes):
        query = query[: change.start] + change.forms[0] + query[change.end :]
    return query.decode()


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


def respell_last_word(shard: Shard, typed: str, queries: Sequence[str], safe: bool) -> list[str]:
    """The `completions` of a text, with the completed word spelt as the pages spell it."""
    unfinished = _UNFINISHED.search(typed, max(len(typed) - MAX_IDENTIFIER_BYTES, 0))
    start = unfinished.start() if unfinished else 0
    forms = [utf8(query[start:]) for query in queries]
    return [
        typed[:start] + word for word in Vocabulary(shard).as_spelt(forms, [typed[start:]] * len(forms), safe)
    ]


def _first_of_each_stem(forms: list[bytes], stemmer: str) -> list[bytes]:
    """Keep one word of each stem, since inflections find the same pages. Keep all identifiers."""
    by_stem: dict[bytes, bytes] = {}
    for form, term in zip(forms, stem(forms, stemmer), strict=True):
        by_stem.setdefault(form if _JOINER.search(form) else term, form)
    return list(by_stem.values())
