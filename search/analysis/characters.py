"""The character classes that the tokenizer uses."""

import unicodedata
from typing import Final

UNKNOWN: Final = 0  # not looked up yet
SEPARATOR: Final = 1
MARK: Final = 2  # continues a word but cannot start one
SYLLABLE: Final = 3  # of a script without spaces: a word by itself
LOWER: Final = 4  # includes letters without case
UPPER: Final = 5
DIGIT: Final = 6

UNSPACED_SCRIPTS = (
    range(0x0E00, 0x0F00),  # Thai, Lao
    range(0x1000, 0x10A0),  # Myanmar
    range(0x1100, 0x1160),  # the Hangul jamo that start a syllable
    range(0x1780, 0x1800),  # Khmer
    range(0x2E80, 0xA4D0),  # kana, Han, Yi
    range(0xAC00, 0xD7B0),  # Hangul, whose words carry their particles without a space
    range(0xF900, 0xFB00),  # compatibility Han
    range(0xFF66, 0xFFDD),  # half-width kana and Hangul
    range(0x20000, 0x40000),  # rare Han
)
_OTHER_MARKS = {
    *range(0x1160, 0x1200),  # the Hangul jamo that continue a syllable
    *map(ord, "\u00ad\u200c\u200d\u2060"),  # soft hyphen, and joiners
    *map(ord, "\uff9e\uff9f"),  # half-width voicing marks
}

# The class of each code point that four bytes of UTF-8 can encode. It is filled as characters are seen,
# because filling all of it would take longer than a search.
CLASSES = bytearray(1 << 21)


def classify(text: str) -> None:
    for character in set(text):
        CLASSES[ord(character)] = CLASSES[ord(character)] or _class_of(character)


def _class_of(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] == "M" or ord(character) in _OTHER_MARKS:
        return MARK
    if category[0] == "N":
        return DIGIT
    if category[0] != "L":
        return SEPARATOR
    if any(ord(character) in script for script in UNSPACED_SCRIPTS):
        return SYLLABLE
    return UPPER if category in ("Lu", "Lt") else LOWER


classify("".join(map(chr, range(128))))
