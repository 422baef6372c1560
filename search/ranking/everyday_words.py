"""Weighs a question's words by everyday English: "want" says little, however few pages have it."""

from collections.abc import Iterable
from math import log

from search.analysis.word_lists import frequency

_LEAST_FREQUENCY = 50  # in the word list


def rarities(words: Iterable[bytes]) -> dict[bytes, float]:
    """A factor for each word, higher for a rare one. Their mean is 1."""
    from statistics import fmean  # late: only a question needs it

    inverse = {word: 1 / log(_LEAST_FREQUENCY + frequency(word, "en")) for word in words}
    mean = fmean(inverse.values() or [1])
    return {word: value / mean for word, value in inverse.items()}
