"""Compounds, in the languages that write them as one word: Urlaubsantrag for Antrag, and the reverse."""

import re
from collections.abc import Iterator, Sequence

from search.analysis.stemming import root_of, stem, stemmer_for
from search.analysis.word_lists import LISTED_LANGUAGES, is_real_word
from search.engine.vocabulary import Vocabulary
from search.index.fields import FACET
from search.query.relaxing import STOP_WORDS
from search.query.tree import And, Node, Or, Terms, Text

MAX_COMPOUNDS = 100  # of one word
MIN_PART = 3  # letters
_DISTINCT_FROM = 5  # letters; a shorter word is often inside another by chance, as Art is in Start
_MIN_UNLISTED = 8  # letters of a compound, where there is no word list to confirm its parts
_LINKS = (b"", b"s", b"es", b"n", b"en", b"e", b"er")  # between the parts
_UMLAUTS = {"a": "ä", "o": "ö", "u": "ü", "ss": "ß"}


def compounds_with(vocabulary: Vocabulary, word: bytes, typed: str) -> Iterator[Text]:
    """The words of the pages that have this word as one of their parts."""
    languages = vocabulary.compounding_languages
    if not (languages and word.isalpha() and len(word) >= MIN_PART) or word in STOP_WORDS:
        return
    stemmers = list(dict.fromkeys(map(stemmer_for, languages)))
    root = word[: max(len(root_of(word, stemmers)), MIN_PART)]
    compound = re.compile(rb"(?=[a-z]+$)(?:.{%d,}%b.*|%b.{%d,})" % (MIN_PART, root, root, MIN_PART))
    forms = vocabulary.shard.forms_containing(root, compound, languages, 4 * MAX_COMPOUNDS)
    readings = [(form, *reading) for form in forms for reading in _readings(form, word, root, stemmers)]
    known = vocabulary.known([word, *(bare for _, rest, _ in readings for bare in _unlinked(rest))])
    is_real = word in known or is_real_word(typed, languages)
    has_lists = LISTED_LANGUAGES.issuperset(languages)
    found = {}
    for form, rest, is_last in readings:
        if (
            (len(word) >= _DISTINCT_FROM and (is_last or is_real))
            or (not has_lists and len(word) + len(rest) >= _MIN_UNLISTED)
            or any(bare in known or _is_listed(bare, languages) for bare in _unlinked(rest))
        ):
            found[tuple(stem([form], code)[0] for code in stemmers)] = Text([form])
    yield from list(found.values())[:MAX_COMPOUNDS]


def parts_of(vocabulary: Vocabulary, word: bytes) -> Iterator[Node]:
    """The two parts of a compound that no page has, anywhere on one page."""
    languages = vocabulary.compounding_languages
    if not (languages and word.isalpha()) or vocabulary.known([word]):
        return
    cuts = range(MIN_PART, len(word) - MIN_PART + 1)
    pairs = [(first, word[cut:]) for cut in cuts for first in _unlinked(word[:cut])]
    known = vocabulary.known(part for pair in pairs for part in pair)
    pairs = [pair for pair in pairs if known.issuperset(pair)]
    if pairs and not vocabulary.shard.forms_near(word, 1, False):  # else it is a typing mistake
        first, last = max(pairs, key=lambda pair: min(map(len, pair)))
        written_in = Or([Terms([f"lang:{language}".encode()], (FACET,)) for language in languages])
        if vocabulary.pages_matching(both := And([Text([first]), Text([last]), written_in])):
            yield both


def _readings(form: bytes, word: bytes, root: bytes, stemmers: Sequence[str]) -> Iterator[tuple[bytes, bool]]:
    """The ways to read a word as a part of a form: the part next to it, and whether the word comes last."""
    start = form.rfind(root)
    if start >= MIN_PART and any(len(set(stem([form[start:], word], code))) == 1 for code in stemmers):
        yield form[:start], True
    for spelling in dict.fromkeys([word, root] if len(root) >= _DISTINCT_FROM - 1 else [word]):
        before, found, after = form.partition(spelling)
        if found and len(after) >= MIN_PART and not 0 < len(before) < MIN_PART:
            for link in filter(after.startswith, _LINKS):
                if len(after) - len(link) >= MIN_PART:
                    yield after.removeprefix(link), False


def _unlinked(part: bytes) -> list[bytes]:
    """A part as it is, and without each linking ending that it may have."""
    return [
        part.removesuffix(link)
        for link in _LINKS
        if part.endswith(link) and len(part) - len(link) >= MIN_PART
    ]


def _is_listed(folded: bytes, languages: Sequence[str]) -> bool:
    """Whether a word list has the word, perhaps with one of its umlauts restored."""
    word = folded.decode()
    restored = (
        word[: at.start()] + _UMLAUTS[at[0]] + word[at.end() :] for at in re.finditer("[aou]|ss", word)
    )
    return any(is_real_word(spelling, languages) for spelling in (word, *restored))
