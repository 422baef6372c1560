"""Tells real words from typing mistakes, by the word lists that come with pyspellchecker.

A list is a compressed JSON object, sorted and with one word on each line. It is searched as bytes, because
parsing it would take longer than a search may.
"""

import gzip
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

LISTED_LANGUAGES = frozenset(["ar", "de", "en", "es", "eu", "fa", "fr", "it", "lv", "nl", "pt", "ru"])


def is_real_word(word: str, languages: Iterable[str]) -> bool:
    """Whether the list of one of the languages has the word. Case does not matter, but accents do."""
    sought = unicodedata.normalize("NFC", word.lower()).encode()
    return any(frequency(sought, language) for language in languages if language in LISTED_LANGUAGES)


@cache
def word_list(language: str) -> bytes:
    package = find_spec("spellchecker")
    assert package and package.origin
    return gzip.decompress((Path(package.origin).parent / f"resources/{language}.json.gz").read_bytes())


def frequency(word: bytes, language: str) -> int:
    """How often a word occurs in the everyday text from which the list was made; 0 if it is not listed."""
    entries = word_list(language)

    def entry_around(offset: int) -> list[bytes]:
        start = entries.rfind(b'\n"', 0, offset + 2) + 2
        return entries[start : entries.find(b"\n", start)].split(b'": ')

    listed, count = entry_around(
        bisect_left(range(len(entries)), word, 1, key=lambda at: entry_around(at)[0])
    )
    return int(count.rstrip(b",\r")) if listed == word else 0
