"""BM25 and its variants. A page with a term or phrase `count` times in a field of `length` words scores:

    weight * count / (slope * count + base + per_mean * length / the field's mean length)

That is BM25 with a slope of 1, and a plain or length-normalised count with a slope of 0.
"""

from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import log
from typing import Final, NamedTuple

from search.executor.lookups import SegmentArrays, postings_for
from search.executor.registers import PRESENT
from search.index.fields import FIELD_COUNT
from search.jit import Buffer, routine

# How a match is scored. The first two name the halves of a scoring table.
UNSCORED: Final = 0
SCORED: Final = 1
DEFERRED: Final = 2  # as SCORED, but maxscore.py may skip pages that cannot be among the best
_ROW: Final = 5


@dataclass(eq=False, frozen=True, slots=True)  # hashed by identity, which is fast
class Statistics:
    """Collection statistics, over the live pages of all shards."""

    pages: int
    field_lengths: tuple[int, ...]  # the total words of each field
    stemmers: tuple[str, ...]
    uses_links: bool = True  # False while the link signals may come from pages that the visitor may not read
    models: tuple[str, ...] = ()  # that gave vectors to some pages, the static one first


class FieldScoring(NamedTuple):
    weight: float  # 0: a match in this field does not count
    slope: float = 0.0
    base: float = 1.0
    per_mean: float = 0.0
    times_idf: bool = False  # the idf of a phrase is the sum of its words'


@dataclass(eq=False, frozen=True)
class Scorer:
    by_field: Mapping[int, FieldScoring]  # a match in any other field counts, but scores nothing
    takes_least: bool = False  # whether `and` takes the least of its scores instead of their sum


PRESENCE = Scorer({})


@lru_cache(64)
def scoring_table(statistics: Statistics, scorer: Scorer) -> "array[float]":
    table = array("d")
    for half in (PRESENCE, scorer):
        for field, words in enumerate(statistics.field_lengths):
            weight, slope, base, per_mean, times_idf = half.by_field.get(field, FieldScoring(PRESENT))
            per_word = per_mean * statistics.pages / words if words else 0.0
            table.extend((weight, slope, base, per_word, statistics.pages * times_idf))
    return table


@routine
def idf(doc_freq: int, pages: float) -> float:
    """BM25's inverse document frequency."""
    return log(1 + (max(pages - doc_freq, 0.0) + 0.5) / (doc_freq + 0.5))


class Scoring(NamedTuple):
    """The constants that score one term or phrase in one field of one segment."""

    weight: float
    slope: float
    base: float
    per_word: float
    lengths: Buffer  # page -> the words of the field
    stemmers: Buffer  # page -> the number of its stemmer
    foreign: int  # a bit for each stemmer whose pages do not match


@routine
def scoring_for(
    segment: SegmentArrays, table: Buffer, how: int, counts: Buffer, slot: int, words: int, foreign: int
) -> Scoring:
    row = (min(how, SCORED) * FIELD_COUNT + slot % FIELD_COUNT) * _ROW
    factor = 0.0 if table[row + 4] else 1.0
    for word in range(words if table[row + 4] else 0):
        factor += idf(counts[slot + word * FIELD_COUNT], table[row + 4])
    weight, lengths = table[row] * factor, lengths_for(segment, slot)
    return Scoring(weight, table[row + 1], table[row + 2], table[row + 3], lengths, segment.stemmers, foreign)


@routine
def lengths_for(segment: SegmentArrays, slot: int) -> Buffer:
    start = slot % FIELD_COUNT * len(segment.keys)
    return postings_for(segment, slot).lengths[start : start + len(segment.keys)]


@routine
def admits(scoring: Scoring, page: int) -> int:
    """1 unless the page is in a language that stems the query's word in another way."""
    return int(~scoring.foreign >> scoring.stemmers[page] & 1) if scoring.foreign else 1


@routine
def score_of(scoring: Scoring, page: int, count: int) -> float:
    length: int = scoring.lengths[page]
    return scoring.weight * count / (scoring.slope * count + scoring.base + scoring.per_word * length)


@routine
def least_count(scoring: Scoring, score: float) -> tuple[float, float]:
    """Return (a, b) such that a page needs a count of at least a + b * length to reach `score`."""
    nearly = score * (1 - 1e-9)
    factor = nearly / max(scoring.weight - nearly * scoring.slope, 1e-9)
    return factor * scoring.base, factor * scoring.per_word
