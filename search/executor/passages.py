"""Finds the stretch of a page's body that best shows why it matches, from the positions alone.

A cue is CUE numbers: a slot in the body, its number of words, and its worth.
"""

from typing import Final

from search.executor.lookups import locate
from search.executor.phrases import all_hold, occurrences, rewind
from search.executor.registers import Scratch
from search.index.postings import Postings, seek
from search.jit import Buffer, Kernel, routine

CUE: Final = 3
MAX_CUES: Final = 32
WINDOW: Final = 24  # words
REACH: Final = 128  # matches this near to the best window are reported

_HEADING_GAIN: Final = 1.6  # a section that is named for the words beats one that mentions them


@Kernel
def find_passage(
    postings: Postings,
    page: int,
    breaks: Buffer,
    encoded: Buffer,
    ranges: Buffer,
    cues: Buffer,
    scratch: Scratch,
) -> tuple[int, int, int]:
    """The position at which the best window starts, the number of breaks up to it, and a count.

    That many numbers of `scratch.matches` are (start, end) pairs of the matches near it. The count is 0 if
    the body has no match.
    """
    matches = scratch.matches
    locate(postings, postings, encoded, ranges)
    count = _find_matches(postings, page, ranges, cues, scratch, matches)
    start, best = 0, 0.0
    _note_cues(scratch.marks, matches, count)
    for i in range(0, count, 2):
        worth = _worth(scratch.marks, matches[i], cues)
        if worth * _HEADING_GAIN >= best:
            if seek(breaks, 0, len(breaks), matches[i] + 1) % 2 == 0:
                worth *= _HEADING_GAIN
            if worth > best or (worth == best and matches[i] < start):
                start, best = matches[i] + 0, worth
    near = 0
    for i in range(0, count, 2):
        if abs(matches[i] - start) < REACH:
            end = matches[i] + int(cues[CUE * matches[i + 1] + 1])
            matches[near], matches[near + 1] = matches[i], end
            near += 2
    return start, seek(breaks, 0, len(breaks), start + 1), near


@routine
def _find_matches(
    postings: Postings, page: int, ranges: Buffer, cues: Buffer, scratch: Scratch, matches: Buffer
) -> int:
    """Fill `matches` with (position, cue) pairs."""
    count = 0
    for cue in range(len(cues) // CUE):
        slot, words = int(cues[CUE * cue]), int(cues[CUE * cue + 1])
        room = len(matches) // 2 // (len(cues) // CUE)  # an equal share for each cue
        for term in range(ranges[2 * slot], ranges[2 * slot + 1]):  # several only for a prefix
            ranges[2 * slot], ranges[2 * slot + 1] = term, term + 1
            rewind(scratch, postings, ranges, slot, words)
            if all_hold(scratch, postings, words, page):
                for i in range(min(occurrences(scratch, postings, words), room, len(scratch.found))):
                    matches[count], matches[count + 1] = scratch.found[i], cue
                    count, room = count + 2, room - 1
    return count


@routine
def _note_cues(marks: Buffer, matches: Buffer, count: int) -> None:
    """Give each group of eight words a bit for each cue in it. The sign keeps these apart from stamps."""
    mask = len(marks) - 1
    for i in range(0, count, 2):
        for group in range(matches[i] >> 3, (matches[i] >> 3) + WINDOW // 8):
            marks[group & mask] = -1 << MAX_CUES
    for i in range(0, count, 2):
        marks[matches[i] >> 3 & mask] |= 1 << matches[i + 1]


@routine
def _worth(marks: Buffer, start: int, cues: Buffer) -> float:
    """Of the cues in the window that starts here. Each counts once."""
    present = 0
    for group in range(start >> 3, (start >> 3) + WINDOW // 8):
        present |= marks[group & len(marks) - 1]
    worth = 0.0
    for cue in range(len(cues) // CUE):
        worth += cues[CUE * cue + 2] * (present >> cue & 1)
    return worth
