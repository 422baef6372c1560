"""Tells a page's language from its text, with Google's CLD3 model."""

import re
import threading
from heapq import nlargest

import gcld3

from search.document import Section

_SAMPLE = 300  # characters that are classified at once
_SECTIONS = 12  # from which samples are taken
_MIN_LENGTH = 40  # bytes of a sample; with less, the model guesses
_MIN_LENGTH_TO_OVERRULE = 100
_MIN_PROBABILITY = 0.99
_ENGLISH_WORDS = (" the ", " and ", " of ", " with ", " that ", " this ", " for ", " you ", " are ", " from ")
_NOT_PROSE = re.compile(r"\S*(?:[_=/\\<>{}@#$|\d]|[a-z]\.[A-Za-z])\S*")  # code, addresses and numbers
_STANDARD_CODES = {"iw": "he", "fil": "tl"}
# The model confuses these with each other, so it never overrules one of them with its relative.
_RELATIVES = (
    "no nb nn da",
    "id ms",
    "bs hr sr sl mk",
    "es gl ca ast pt",
    "nl af fy",
    "cs sk",
    "de lb gsw",
    "zh yue",
)
# It also has no class for most small languages, and would call them by a neighbour's name.
_WELL_KNOWN = "ar bg cs da de el en es fa fi fr he hi hu id it ja ko nl no pl pt ro ru sv th tr uk vi zh"

_MODEL = gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=4 * _SAMPLE)
_LOCK = threading.Lock()


def language_of(sections: list[Section], declared: str) -> str:
    """The declared language, unless there is none or the text is clearly in another. Empty if unknown."""
    if declared and declared not in _WELL_KNOWN.split():
        return declared
    if declared in ("", "en") and any(
        _is_english(section.text[: 3 * _SAMPLE], 5) for section in sections[:3]
    ):
        return "en"
    lines = [line for section in sections[:_SECTIONS] for line in section.text[: 20 * _SAMPLE].split("\n")]
    longest = nlargest(8, lines, key=len)
    samples = [" ".join(line[:_SAMPLE] for line in longest[start::2])[:_SAMPLE] for start in (0, 1)]
    found = _classify(samples[0], _MIN_LENGTH_TO_OVERRULE if declared else _MIN_LENGTH)
    if found in ("", declared) or any({found, declared} <= {*group.split()} for group in _RELATIVES):
        return declared
    second = _classify(samples[1], _MIN_LENGTH)  # the longest line may be a quotation
    if second in ("", found):
        return found
    return declared or (second if len(samples[1].encode()) >= _MIN_LENGTH_TO_OVERRULE else found)


def _is_english(text: str, min_words: int) -> bool:
    """Whether the text has several of the commonest English words. This is much quicker than the model."""
    return sum(map(text.__contains__, _ENGLISH_WORDS)) >= min_words


def _classify(text: str, min_length: int) -> str:
    if len(text.encode()) < min_length:
        return ""
    if _is_english(text, 2 if text.isascii() else 3):
        return "en"
    prose = " ".join(
        word for word in text.split() if (len(word) > 30 and not word.isascii()) or not _NOT_PROSE.match(word)
    )
    if len(prose.encode()) < min_length:
        return ""
    with _LOCK:
        result = _MODEL.FindLanguage(prose)
    code: str = result.language
    is_sure = result.probability >= _MIN_PROBABILITY and "-" not in code  # `ru-Latn` is mostly code
    if prose.isascii() and code not in _WELL_KNOWN.split():
        return ""
    return _STANDARD_CODES.get(code, code) if is_sure else ""
