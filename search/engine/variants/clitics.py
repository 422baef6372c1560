"""Articles, conjunctions and prepositions that are written as part of another word."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from search.analysis.stemming import stem
from search.engine.vocabulary import Vocabulary
from search.query.tree import Text

_MIN_LETTERS = 3  # that are left without a prefix; after an article, one fewer

# French, Italian and Catalan: l'école, dell'azienda
_ELIDED = re.compile(
    r"(?i)(?:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|un|(?:a|co|da|de|ne|que|su)ll|quest|(?:nessu|ciascu)n)"
    r"['’](?=[aeiouyhà-öø-üœ])\w{2}.*"
)
_WITH_ENDING = re.compile(r"\S{3,}['’]\w{1,6}")  # İstanbul'da


class _Script(NamedTuple):
    letters: str  # the first and the last
    article: str
    prefixes: list[str]


def _prefixes(*slots: str) -> list[str]:
    """Every way to take at most one prefix from each slot, in order."""
    return list(dict.fromkeys(map("".join, product(*(["", *slot.split()] for slot in slots)))))


_SCRIPTS = (
    _Script("את", "ה", _prefixes("ו", "ש כש", "ה ב כ ל מ מה")),
    _Script("ءي", "ال", _prefixes("و ف", "ال ب بال ك كال ل لل")),
)


def with_other_prefixes(vocabulary: Vocabulary, word: bytes) -> Iterator[Text]:
    """A Hebrew or Arabic word with any prefix, and without the one that it seems to have."""
    letters = word.decode()
    for script in _SCRIPTS:
        if not (script.letters[0] <= letters[0] <= script.letters[1] and len(letters) > 1):
            continue
        forms = [prefix + letters for prefix in script.prefixes]
        for prefix in filter(letters.startswith, script.prefixes[1:]):
            bare, is_definite = letters.removeprefix(prefix), prefix.endswith((script.article, "لل"))
            if len(bare) >= _MIN_LETTERS - is_definite:
                # Many words only begin like a prefix, so such a guess gains nothing but the article.
                forms += (
                    other + bare for other in (script.prefixes if is_definite else ("", script.article))
                )
        known = sorted(vocabulary.known(map(str.encode, forms)))
        stems = zip(*(stem([word, *known], code) for code in vocabulary.stemmers), strict=True)
        by_stems = dict(zip(stems, [word, *known], strict=True))
        yield from (Text([form]) for form in list(by_stems.values())[1:])


def without_apostrophe(vocabulary: Vocabulary, texts: Sequence[Text], typed: str) -> Iterator[Text]:
    """A word without the article before its apostrophe or, in Turkish, the case ending after it."""
    if len(texts) == 2 and _ELIDED.fullmatch(typed):
        yield Text(texts[1].words, variants=texts[1].variants)
    elif len(texts) == 2 and "tr" in vocabulary.stemmers and _WITH_ENDING.fullmatch(typed):
        yield Text(texts[0].words, variants=texts[0].variants)
