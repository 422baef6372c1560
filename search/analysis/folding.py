"""Case and accent folding, so that different spellings of a word become one term."""

import re
import unicodedata

# Marks that typists leave out: Latin and Greek accents, Hebrew and Arabic vowel points, and invisible
# characters. The marks of other scripts are part of the spelling, as is the breve of Cyrillic й.
_OPTIONAL_MARKS = re.compile(
    "[\u0300-\u0305\u0307-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]"
    "|(?<!\u0438)\u0306"
)
# Letters whose stroke or ligature Unicode does not decompose, and variant forms of Arabic letters.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ی": "ي", "ى": "ي", "ک": "ك"}
)
_NOT_ASCII = re.compile("[^\x00-\x7f]+")


def fold(text: str) -> str:
    """Remove case, accents and compatibility forms. Newlines stay, so one call can fold many words."""
    if text.isascii():
        return text.lower()
    return _NOT_ASCII.sub(_plain, unicodedata.normalize("NFKD", text).casefold())


def _plain(run: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", run[0]).translate(_PLAIN_LETTERS))
