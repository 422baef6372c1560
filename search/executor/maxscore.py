"""MaxScore: a deferred term's pages are matched at once, but scored only if they may be among the best.

`scratch.deferred` has a row for each term, by falling weight: its postings range, its Scoring, and the
maximum score that it and the terms after it can give one page.
"""

from typing import Final

from search.executor.lookups import PostingsRange, SegmentArrays
from search.executor.registers import DEFERRED_TERMS, Scratch
from search.executor.similarity import Scoring, admits, lengths_for, score_of
from search.index.postings import count_at, seek
from search.jit import routine

MAX_DEFERRED_TERMS: Final = 12  # with more, looking a page up in every term is slower than scoring

_FIRST, _END, _WEIGHT, _SLOPE, _BASE, _PER_WORD, _FIELD, _FOREIGN, _MAX_SCORE = range(9)
_ROW: Final = 9
_MARGIN: Final = 1 + 1e-9  # for rounding


@routine
def defer(scratch: Scratch, bounds: PostingsRange, field: int, scoring: Scoring) -> None:
    rows, at = scratch.deferred, scratch.status[DEFERRED_TERMS] * _ROW
    scratch.status[DEFERRED_TERMS] += 1
    while at and rows[at - _ROW + _WEIGHT] < scoring.weight:
        for column in range(_ROW):
            rows[at + column] = rows[at - _ROW + column]
        at -= _ROW
    rows[at + _FIRST], rows[at + _END], rows[at + _FIELD] = bounds[0], bounds[1], field
    rows[at + _WEIGHT], rows[at + _SLOPE] = scoring.weight, scoring.slope
    rows[at + _BASE], rows[at + _PER_WORD], rows[at + _FOREIGN] = (
        scoring.base,
        scoring.per_word,
        scoring.foreign,
    )


@routine
def take_deferred(scratch: Scratch) -> int:
    """Compute the maximum scores, and return the number of deferred terms."""
    rows, terms = scratch.deferred, scratch.status[DEFERRED_TERMS]
    scratch.status[DEFERRED_TERMS] = 0
    rows[terms * _ROW + _MAX_SCORE] = 0
    for number in range(terms - 1, -1, -1):
        at = number * _ROW
        own = rows[at + _WEIGHT] / rows[at + _SLOPE] * _MARGIN
        rows[at + _MAX_SCORE] = rows[at + _ROW + _MAX_SCORE] + own
        scratch.cursors[number] = int(rows[at + _FIRST])
    return int(terms)


@routine
def max_score_from(scratch: Scratch, number: int) -> float:
    max_score: float = scratch.deferred[number * _ROW + _MAX_SCORE]
    return max_score


@routine
def deferred_term(scratch: Scratch, segment: SegmentArrays, number: int) -> tuple[PostingsRange, Scoring]:
    rows, at = scratch.deferred, number * _ROW
    weight, slope, base = rows[at + _WEIGHT], rows[at + _SLOPE], rows[at + _BASE]
    lengths, foreign = lengths_for(segment, int(rows[at + _FIELD])), int(rows[at + _FOREIGN])
    scoring = Scoring(weight, slope, base, rows[at + _PER_WORD], lengths, segment.stemmers, foreign)
    return (int(rows[at + _FIRST]), int(rows[at + _END])), scoring


@routine
def completed(
    scratch: Scratch,
    segment: SegmentArrays,
    first_term: int,
    terms: int,
    page: int,
    score: float,
    to_beat: float,
) -> float:
    """Add these terms' scores to a page's. It stops early once the page cannot reach `to_beat`."""
    postings = segment.pages
    for number in range(first_term, terms):
        if score + max_score_from(scratch, number) < to_beat:
            break
        (first, end), scoring = deferred_term(scratch, segment, number)
        posting = scratch.cursors[number]
        if posting > first and postings.pages[posting - 1] >= page:
            posting = first
        posting = scratch.cursors[number] = seek(postings.pages, posting, end, page)
        if posting < end and postings.pages[posting] == page and admits(scoring, page):
            score += score_of(scoring, page, count_at(postings, posting))
    return score
