"""Codes and names that are written in part: versions without their "v", and members without their class."""

import re
from collections.abc import Iterator, Sequence

from search.engine.variants.shortcut import COMMON_PAGES
from search.engine.vocabulary import Vocabulary
from search.index.fields import HEADING, TITLE
from search.query.leaves import qualified_parts
from search.query.tree import And, Text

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
    if (
        word.isdigit()
        and len(word) >= MIN_CODE_DIGITS
        and vocabulary.pages_with_forms([word])[0] < COMMON_PAGES
    ):
        code = re.compile(rb"[a-z]+%b|%b[a-z]+" % (word, word))
        for form in vocabulary.shard.forms_containing(word, code, (), _MAX_CODES):
            yield Text([form])


def member_on_its_page(vocabulary: Vocabulary, text: Text) -> Iterator[And]:
    """For String.trim, a page with String in its title and trim in a heading. It need not join them."""
    if parts := qualified_parts(text):
        *outer, owner, member = parts
        page = And([*outer, Text(owner.words, field=TITLE), Text(member.words, field=HEADING)])
        if vocabulary.pages_matching(page):
            yield page
