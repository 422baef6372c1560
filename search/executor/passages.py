"""Ranks the sections of a page's body, and finds the best passage of each, using only the positions.

A concept is a word or a phrase of the query. A snippet term is one way to write it, as TERM_SIZE numbers: its
slot in the body, its number of words, and a bit for each concept that it stands for.
"""

from array import array
from typing import Final, NamedTuple

from search.executor.lookups import Lookups, SegmentArrays, breaks_of
from search.executor.phrases import all_hold, occurrences, rewind
from search.executor.registers import Scratch
from search.index.postings import Postings, seek
from search.jit import Buffer, routine

TERM_SIZE: Final = 3
WORDS, _CONCEPTS = 1, 2
MAX_CONCEPTS: Final = 32
WINDOW: Final = 24  # words
NO_SLOT: Final = -1

# The row of a section in the table that `score_sections` fills.
ROW_SIZE: Final = 5
SCORE: Final = 0
START: Final = 1  # of its best window
COVERAGE: Final = 2  # the weight of its concepts
_PRESENT: Final = 3  # their bits
_WINDOW_WORTH: Final = 4

_MAX_EXPANSIONS: Final = 100_000  # index terms that are tried for all the prefixes of a query
_GROUP_BITS: Final = 3  # a window is made of whole groups of eight words
_GROUPS: Final = WINDOW >> _GROUP_BITS
_TYPICAL_WORDS: Final = 150  # of a section's text
_TEXT_GAIN: Final = 1.0  # the most that a concept's occurrences in the text add, as a multiple of its weight
_HEADING_GAIN: Final = 0.6  # what it adds by being in the heading
_WHOLE_HEADING_GAIN: Final = 1.0  # and what more by being all of it
_HEADING_START_GAIN: Final = 0.3  # or at its start, as the name in a signature is
_NAME_WORDS: Final = 4


class Question(NamedTuple):
    """A query whose meaning helps to choose sections."""

    text: str
    weight: float  # of all its words
    least_score: float  # a weaker hit that has some of the words is left to them, to save time


class SnippetTerms(NamedTuple):
    """What the snippets of one search look for."""

    lookups: Lookups
    terms: "array[int]"
    weights: "array[float]"  # of the concepts
    id_slot: int  # of the query as a section's id, or NO_SLOT
    name: str  # the query, if it may be the name of a section
    question: Question | None = None


@routine
def score_sections(
    scratch: Scratch,
    segment: SegmentArrays,
    page: int,
    ranges: Buffer,
    terms: Buffer,
    weights: Buffer,
    table: Buffer,
) -> int:
    """Fill a row of `table` for each section, and return the count of numbers used in `scratch.matches`."""
    breaks = breaks_of(segment, page)
    count = _find_matches(segment.pages, page, ranges, terms, scratch, scratch.matches)
    for i in range(len(table)):
        table[i] = 0.0
    _score_occurrences(scratch.matches, count, breaks, terms, weights, table)
    _score_windows(scratch, count, breaks, terms, weights, table)
    return count


@routine
def _find_matches(
    postings: Postings, page: int, ranges: Buffer, terms: Buffer, scratch: Scratch, matches: Buffer
) -> int:
    """Fill `matches` with (position, snippet term) pairs, and return the count of numbers written."""
    count, size = 0, len(terms) // TERM_SIZE
    for term_number in range(size):
        at = TERM_SIZE * term_number
        slot, words = terms[at], terms[at + WORDS]
        first, end, room = ranges[2 * slot], ranges[2 * slot + 1], len(matches) // 2 // size  # an equal share
        for term in range(first, min(end, first + _MAX_EXPANSIONS // size)):
            ranges[2 * slot], ranges[2 * slot + 1] = term, term + 1
            rewind(scratch, postings, ranges, slot, words)
            if all_hold(scratch, postings, words, page):
                for i in range(min(occurrences(scratch, postings, words), room, len(scratch.found))):
                    matches[count], matches[count + 1] = scratch.found[i], term_number
                    count, room = count + 2, room - 1
        ranges[2 * slot], ranges[2 * slot + 1] = first, end
    return count


@routine
def _breaks_up_to(breaks: Buffer, position: int, passed: int) -> int:
    """The number of breaks up to a position: even in a heading, and odd under it. `passed` is a guess."""
    return seek(breaks, 0 if passed and breaks[passed - 1] > position else passed, len(breaks), position + 1)


@routine
def _score_occurrences(
    matches: Buffer, count: int, breaks: Buffer, terms: Buffer, weights: Buffer, table: Buffer
) -> None:
    """Score each run of one term in one heading or text. In a text, the count saturates as in BM25."""
    i = passed = 0
    while i < count:
        passed, term, first = _breaks_up_to(breaks, matches[i], passed), matches[i + 1], i
        start = breaks[passed - 1] + 0 if passed else 0
        end = breaks[passed] + 0 if passed < len(breaks) else 1 << 31
        i += 2
        while i < count and matches[i + 1] == term and start <= matches[i] < end:
            i += 2
        length = (end if passed < len(breaks) else matches[i - 2] + WINDOW) - start
        if passed % 2:
            repeats = (i - first) // 2
            gain = _TEXT_GAIN * repeats / (repeats + 1 + length / _TYPICAL_WORDS)
        else:
            share = min(terms[TERM_SIZE * term + WORDS] / max(length, 1), 1.0)
            gain = _HEADING_GAIN + _WHOLE_HEADING_GAIN * share
            gain += _HEADING_START_GAIN * (matches[first] - start < _NAME_WORDS)
        row, concepts = ROW_SIZE * (passed // 2), terms[TERM_SIZE * term + _CONCEPTS]
        table[row + SCORE] += gain * _worth(concepts, weights)
        table[row + _PRESENT] = int(table[row + _PRESENT]) | concepts


@routine
def _score_windows(
    scratch: Scratch, count: int, breaks: Buffer, terms: Buffer, weights: Buffer, table: Buffer
) -> None:
    """Find each section's window whose concepts weigh most. The earliest wins a tie."""
    matches, passed = scratch.matches, 0
    _note_terms(scratch.marks, matches, count, terms)
    for i in range(0, count, 2):
        passed = _breaks_up_to(breaks, matches[i], passed)
        row = ROW_SIZE * (passed // 2)
        worth = _worth(_terms_from(scratch.marks, matches[i]) & int(table[row + _PRESENT]), weights)
        best = table[row + _WINDOW_WORTH]
        if worth > best or (worth == best and matches[i] < table[row + START]):
            table[row + START], table[row + _WINDOW_WORTH] = matches[i], worth
            table[row + SCORE] += worth - best
            table[row + COVERAGE] = _worth(int(table[row + _PRESENT]), weights)


@routine
def list_best(table: Buffer, sections: int, best: Buffer) -> int:
    """An insertion sort of the sections with matches, which keeps as many as fit."""
    listed = 0
    for section in range(sections):
        score, place = table[ROW_SIZE * section + SCORE], listed
        while score > 0 and place > 0 and table[ROW_SIZE * best[place - 1] + SCORE] < score:
            if place < len(best):
                best[place] = best[place - 1]
            place -= 1
        if score > 0 and place < len(best):
            best[place], listed = section, min(listed + 1, len(best))
    return listed


@routine
def _note_terms(marks: Buffer, matches: Buffer, count: int, terms: Buffer) -> None:
    """Set a bit in each group for each concept in it. The values are negative, unlike stamps."""
    mask = len(marks) - 1
    for i in range(0, count, 2):
        first = matches[i] >> _GROUP_BITS
        for group in range(first, first + _GROUPS):
            marks[group & mask] = -1 << MAX_CONCEPTS
    for i in range(0, count, 2):
        marks[matches[i] >> _GROUP_BITS & mask] |= terms[TERM_SIZE * matches[i + 1] + _CONCEPTS]


@routine
def _terms_from(marks: Buffer, start: int) -> int:
    """A bit for each concept in the window that starts here."""
    present, first = 0, start >> _GROUP_BITS
    for group in range(first, first + _GROUPS):
        present |= marks[group & len(marks) - 1]
    return present


@routine
def _worth(present: int, weights: Buffer) -> float:
    """The total weight of the concepts whose bits are set."""
    worth = 0.0
    for concept in range(len(weights)):
        worth += weights[concept] * (present >> concept & 1)
    return worth
