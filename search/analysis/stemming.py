"""Stemming, with the Snowball stemmer for each page's language."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import repeat

import Stemmer

DEFAULT_STEMMER = "en"
# Snowball takes these codes, but lists only the names of its languages.
STEMMERS = """ar ca cs da de el en eo es et eu fa fi fr ga hi hu hy id it lt ne nl no pl pt ro ru sr st sv
ta tr yi""".split()  # noqa: SIM905
STEMMER_NUMBERS = {code: number for number, code in enumerate(STEMMERS)}
_ALIASES = {"nb": "no", "nn": "no"}
# Snowball knows these endings only with the accents that folding removes: installées, configurações.
_PLAINER_ENDINGS = {"fr": (re.compile(rb"ees?$"), b"e"), "pt": (re.compile(rb"oes$"), b"ao")}
_CACHED_WORDS = 20_000

# The stems of some words, and a bit for the number of each stemmer that gives other ones.
Spelling = tuple[tuple[bytes, ...], int]


def stemmer_for(language: str) -> str:
    """The code of the Snowball stemmer for a language, or of the English one if there is none.

    English rules leave other scripts unchanged, and such pages often have English terms.
    """
    code = _ALIASES.get(language, language)
    return code if code in STEMMER_NUMBERS else DEFAULT_STEMMER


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


@lru_cache(_CACHED_WORDS)
def stems_of(word: bytes, stemmers: tuple[str, ...]) -> list[bytes]:
    """A word's stem by each stemmer."""
    return [stem([word], code)[0] for code in stemmers]


def stemmings(words: Sequence[bytes], stemmers: tuple[str, ...]) -> Iterator[tuple[bytes, ...]]:
    """The stems of some words by each stemmer."""
    return zip(*map(stems_of, words, repeat(stemmers)))  # noqa: B905 (a keyword makes it twice as slow)


def spellings(words: Sequence[bytes], stemmers: tuple[str, ...]) -> list[Spelling]:
    """The distinct ways in which the stemmers stem these words."""
    return _word_spellings(words[0], stemmers) if len(words) == 1 else _spellings(words, stemmers)


@lru_cache(_CACHED_WORDS)
def _word_spellings(word: bytes, stemmers: tuple[str, ...]) -> list[Spelling]:
    return _spellings([word], stemmers)


def _spellings(words: Sequence[bytes], stemmers: tuple[str, ...]) -> list[Spelling]:
    native: dict[tuple[bytes, ...], int] = {}
    for stems, code in zip(stemmings(words, stemmers), stemmers, strict=True):
        native[stems] = native.get(stems, 0) | 1 << STEMMER_NUMBERS[code]
    everyone = sum(native.values())
    return [(stems, everyone - bits) for stems, bits in native.items()]


def root_of(word: bytes, stemmers: Sequence[str]) -> bytes:
    """The start of a word that all of its stems keep, with which its inflections are likely to begin."""
    stems = [stem([word], stemmer)[0] for stemmer in stemmers]
    while not all(each.startswith(word) for each in stems):
        word = word[:-1]
    return word
