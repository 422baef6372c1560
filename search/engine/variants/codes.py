"""Versions with and without their "v", and the number of a code without its letters."""

import re
from collections.abc import Iterator, Sequence

from search.engine.vocabulary import Vocabulary
from search.query.tree import Text

MIN_CODE_DIGITS = 4
_MAX_CODES = 16
_MAJOR_VERSION = re.compile(rb"(v?)(\d+)")


def versions(vocabulary: Vocabulary, words: Sequence[bytes]) -> Iterator[Text]:
    """v6.14.2 for 6.14.2, and the reverse."""
    if len(words) > 1 and words[1][:1].isdigit() and (major := _MAJOR_VERSION.fullmatch(words[0])):
        other = Text([major[2] if major[1] else b"v" + major[2], *words[1:]])
        if vocabulary.pages_matching(other):
            yield other


def codes_with(vocabulary: Vocabulary, word: bytes) -> Iterator[Text]:
    """PLM7302 for 7302."""
    if word.isdigit() and len(word) >= MIN_CODE_DIGITS:
        code = re.compile(rb"[a-z]+%b|%b[a-z]+" % (word, word))
        for form in vocabulary.shard.forms_containing(word, code, (), _MAX_CODES):
            yield Text([form])
