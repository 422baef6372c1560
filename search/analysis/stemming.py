"""Stemming, with the Snowball stemmer for each page's language."""

import re
import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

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
        self.of = cache(_new_stemmer)


def _new_stemmer(code: str) -> Callable[[Sequence[bytes]], list[bytes]]:
    stem_words: Callable[[Sequence[bytes]], list[bytes]] = Stemmer.Stemmer(code, 0).stemWords
    if code not in _PLAINER_ENDINGS:
        return stem_words
    ending, plainer = _PLAINER_ENDINGS[code]
    return lambda words: stem_words([ending.sub(plainer, word) for word in words])


_stemmers = _Stemmers()


def stem(words: Sequence[bytes], stemmer: str) -> list[bytes]:
    """Stem words that are already folded."""
    return _stemmers.of(stemmer)(words)


def spellings(words: Sequence[bytes], stemmers: tuple[str, ...]) -> list[Spelling]:
    """The distinct ways in which the stemmers stem these words."""
    if len(stemmers) == 1:  # one stemmer is as fast as a cache
        return [(tuple(_stemmers.of(stemmers[0])(words)), 0)]
    return _word_spellings(words[0], stemmers) if len(words) == 1 else _joined_spellings(words, stemmers)


@lru_cache(_CACHED_WORDS)
def _word_spellings(word: bytes, stemmers: tuple[str, ...]) -> list[Spelling]:
    everyone, stemmer_of, words = _bits(stemmers), _stemmers.of, [word]
    foreign: dict[tuple[bytes, ...], int] = {}
    for code in stemmers:
        stems = tuple(stemmer_of(code)(words))
        foreign[stems] = foreign.get(stems, everyone) - (1 << STEMMER_NUMBERS[code])
    return [*foreign.items()]


def _joined_spellings(words: Sequence[bytes], stemmers: tuple[str, ...]) -> list[Spelling]:
    """Join each spelling of the words so far with those of the next word that share a stemmer with it."""
    joined, everyone = _word_spellings(words[0], stemmers), _bits(stemmers)
    for word in words[1:]:
        joined = [
            (stems + more, foreign | others)
            for more, others in _word_spellings(word, stemmers)
            for stems, foreign in joined
            if foreign | others != everyone
        ]
    return joined


@cache
def _bits(stemmers: tuple[str, ...]) -> int:
    return sum(1 << STEMMER_NUMBERS[code] for code in stemmers)


def root_of(word: bytes, stemmers: Sequence[str]) -> bytes:
    """The start of a word that all of its stems keep, with which its inflections are likely to begin."""
    stems = [stem([word], stemmer)[0] for stemmer in stemmers]
    while not all(each.startswith(word) for each in stems):
        word = word[:-1]
    return word
