"""Stemming, with the Snowball stemmer for each page's language."""

import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import Stemmer

DEFAULT_STEMMER = "en"
_ALIASES = {"nb": "no", "nn": "no"}
# Snowball knows these endings only with the accents that folding removes: installées, configurações.
_PLAINER_ENDINGS = {"fr": (re.compile(rb"ees?$"), b"e"), "pt": (re.compile(rb"oes$"), b"ao")}


@cache
def stemmer_for(language: str) -> str:
    """The code of the Snowball stemmer for a language, or of the English one if there is none.

    English rules leave other scripts unchanged, and such pages often have English terms.
    """
    code = _ALIASES.get(language, language)
    if len(code) == 2 and code.isascii() and code.isalpha():
        with suppress(KeyError):  # Snowball takes these codes, but lists only the names of its languages
            Stemmer.Stemmer(code)
            return code
    return DEFAULT_STEMMER


class _Stemmers(threading.local):
    """A Snowball stemmer holds state, so each thread has its own."""

    def __init__(self) -> None:
        self.by_code: dict[str, Stemmer.Stemmer] = {}


_stemmers = _Stemmers()


def stem(words: Sequence[bytes], stemmer: str) -> list[bytes]:
    """Stem words that are already folded."""
    by_code = _stemmers.by_code
    if stemmer not in by_code:
        by_code[stemmer] = Stemmer.Stemmer(stemmer, 0)
    if stemmer in _PLAINER_ENDINGS:
        ending, plainer = _PLAINER_ENDINGS[stemmer]
        words = [ending.sub(plainer, word) for word in words]
    stems: list[bytes] = by_code[stemmer].stemWords(words)
    return stems


def root_of(word: bytes, stemmers: Sequence[str]) -> bytes:
    """The start of a word that all of its stems keep, with which its inflections are likely to begin."""
    stems = [stem([word], stemmer)[0] for stemmer in stemmers]
    while not all(each.startswith(word) for each in stems):
        word = word[:-1]
    return word
