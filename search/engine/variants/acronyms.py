"""The plurals that stemmers do not know: GPUs, PDFs and menus."""

import re
from collections.abc import Iterator

from search.analysis.stemming import stem
from search.engine.vocabulary import Vocabulary
from search.query.relaxing import STOP_WORDS
from search.query.tree import Text

MAX_ACRONYM_LETTERS = 8
_PLURAL_ACRONYM = re.compile(r"[A-Z][A-Z\d]+s")
_PLURAL_OF_U = re.compile(rb"[a-z]{2,}us")
_VOWEL = re.compile(rb"[aeiouy]")


def other_number(vocabulary: Vocabulary, word: bytes, typed: str) -> Iterator[Text]:
    """The word with or without a plural s. Letter case tells GPUs from HTTPS, DNS and news."""
    singular = word.removesuffix(b"s")
    plural = singular + b"s"
    other = singular if word == plural else plural
    if not (1 < len(singular) <= MAX_ACRONYM_LETTERS and word.isascii()) or {word, other} & STOP_WORDS:
        return
    if all(len(set(stem([word, other], code))) == 1 for code in vocabulary.stemmers):
        return
    has_singular, has_plural = vocabulary.pages_with_forms([singular, plural])
    if not (has_plural if other == plural else has_singular):
        return
    if _PLURAL_ACRONYM.fullmatch(typed) or _PLURAL_OF_U.fullmatch(plural):
        is_plural = True
    elif has_plural:
        is_plural = any(map(_PLURAL_ACRONYM.fullmatch, vocabulary.spellings([plural], safe=False)[0]))
    else:
        is_word = _VOWEL.search(word) and vocabulary.is_real(typed)
        is_plural = not (typed.isupper() or is_word)
    if is_plural:
        yield Text([other])
