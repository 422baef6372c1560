"""Finds the passage of a page's body that best shows why it matches, using only the positions.

A snippet term is TERM_SIZE numbers: its slot in the body, its number of words, and its weight.
"""

from typing import Final

from search.executor.lookups import SegmentArrays, locate
from search.executor.phrases import all_hold, occurrences, rewind
from search.executor.registers import Scratch
from search.index.postings import Postings, seek
from search.jit import Buffer, Kernel, KernelArgs, routine

TERM_SIZE: Final = 3
MAX_SNIPPET_TERMS: Final = 32
WINDOW: Final = 24  # words
REACH: Final = 128  # matches this near to the best window are reported

_MAX_EXPANSIONS: Final = 100_000  # index terms that are tried for all the prefixes of a query
_GROUP_BITS: Final = 3  # a window is made of whole groups of eight words
_GROUPS: Final = WINDOW >> _GROUP_BITS
_HEADING_GAIN: Final = 1.6  # a match in a heading is worth this much more than one in the text


@Kernel
def find_passage(
    segments: KernelArgs[SegmentArrays],
    number: int,
    page: int,
    breaks: Buffer,
    encoded: Buffer,
    ranges: Buffer,
    snippet_terms: Buffer,
    scratches: KernelArgs[Scratch],
) -> tuple[int, int, int]:
    """Return the best window's start position, the number of breaks up to it, and a count.

    That many numbers of `scratch.matches` are (start, end) pairs of the nearby matches; 0 if there is none.
    """
    segment, scratch = segments[number], scratches[0]
    matches = scratch.matches
    locate(segment, encoded, ranges)
    count = _find_matches(segment.pages, page, ranges, snippet_terms, scratch, matches)
    start = _best_window(scratch.marks, matches, count, breaks, snippet_terms)
    start = _in_best_section(start, matches, count, breaks, snippet_terms)
    near = 0
    for i in range(0, count, 2):
        if abs(matches[i] - start) < REACH:
            end = matches[i] + int(snippet_terms[TERM_SIZE * matches[i + 1] + 1])
            matches[near], matches[near + 1] = matches[i], end
            near += 2
    return start, _breaks_up_to(breaks, start), near


@routine
def _find_matches(
    postings: Postings, page: int, ranges: Buffer, snippet_terms: Buffer, scratch: Scratch, matches: Buffer
) -> int:
    """Fill `matches` with (position, snippet term) pairs, and return the count of numbers written."""
    count, size = 0, len(snippet_terms) // TERM_SIZE
    for term_number in range(size):
        at = TERM_SIZE * term_number
        slot, words = int(snippet_terms[at]), int(snippet_terms[at + 1])
        first, room = ranges[2 * slot], len(matches) // 2 // size  # each gets an equal share
        for term in range(first, min(ranges[2 * slot + 1], first + _MAX_EXPANSIONS // size)):
            ranges[2 * slot], ranges[2 * slot + 1] = term, term + 1
            rewind(scratch, postings, ranges, slot, words)
            if all_hold(scratch, postings, words, page):
                for i in range(min(occurrences(scratch, postings, words), room, len(scratch.found))):
                    matches[count], matches[count + 1] = scratch.found[i], term_number
                    count, room = count + 2, room - 1
    return count


@routine
def _breaks_up_to(breaks: Buffer, position: int) -> int:
    """The number of breaks up to a position: even in a heading, and odd in the text under it."""
    return seek(breaks, 0, len(breaks), position + 1)


@routine
def _best_window(marks: Buffer, matches: Buffer, count: int, breaks: Buffer, snippet_terms: Buffer) -> int:
    """The start of the window whose terms weigh most. The earliest wins a tie."""
    start, best = 0, 0.0
    _note_terms(marks, matches, count)
    for i in range(0, count, 2):
        worth = _worth(_terms_from(marks, matches[i]), snippet_terms)
        if worth * _HEADING_GAIN >= best:
            if _breaks_up_to(breaks, matches[i]) % 2 == 0:
                worth *= _HEADING_GAIN
            if worth > best or (worth == best and matches[i] < start):
                start, best = matches[i] + 0, worth
    return start


@routine
def _in_best_section(start: int, matches: Buffer, count: int, breaks: Buffer, snippet_terms: Buffer) -> int:
    """If a window crosses into the next section and weighs more there, move its start there."""
    passed = _breaks_up_to(breaks, start)
    if passed % 2 == 0 or passed >= len(breaks) or breaks[passed] >= start + WINDOW:
        return start
    before = after = 0
    later = start + WINDOW
    for i in range(0, count, 2):
        if start <= matches[i] < breaks[passed]:
            before |= 1 << matches[i + 1]
        elif start <= matches[i] < start + WINDOW:
            after |= 1 << matches[i + 1]
            later = min(later, matches[i] + 0)
    return later if _worth(after, snippet_terms) > _worth(before, snippet_terms) else start


@routine
def _note_terms(marks: Buffer, matches: Buffer, count: int) -> None:
    """Set a bit in each group for each snippet term in it. The values are negative, unlike stamps."""
    mask = len(marks) - 1
    for i in range(0, count, 2):
        first = matches[i] >> _GROUP_BITS
        for group in range(first, first + _GROUPS):
            marks[group & mask] = -1 << MAX_SNIPPET_TERMS
    for i in range(0, count, 2):
        marks[matches[i] >> _GROUP_BITS & mask] |= 1 << matches[i + 1]


@routine
def _terms_from(marks: Buffer, start: int) -> int:
    """A bit for each snippet term in the window that starts here."""
    present, first = 0, start >> _GROUP_BITS
    for group in range(first, first + _GROUPS):
        present |= marks[group & len(marks) - 1]
    return present


@routine
def _worth(present: int, snippet_terms: Buffer) -> float:
    """The total weight of the snippet terms whose bits are set."""
    worth = 0.0
    for term_number in range(len(snippet_terms) // TERM_SIZE):
        worth += snippet_terms[TERM_SIZE * term_number + 2] * (present >> term_number & 1)
    return worth
