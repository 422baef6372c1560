"""Upper-bound pruning for the default ranking: drops matches that cannot be among the best.

Most matches have the query's words only a few times, and only in the body. Once earlier segments have set
a score to beat, such a page is ruled out by its counts alone, without reading its length or its prior.
"""

from typing import Final

from search.executor.bitset import include, intersect, size_of, unite
from search.executor.lookups import SegmentArrays, postings_for, range_of
from search.executor.program import BOOST, INSTRUCTION, MATCH_TERMS, SHAPE, SLOT, WEIGHT, Job
from search.executor.registers import ANYWHERE, FOCUS, Scratch, clear, pages_in
from search.executor.similarity import SCORED, scoring_for
from search.index.fields import BODY, EXACT, FIELD_COUNT
from search.jit import Buffer, routine

_FEW: Final = (24, 12, 8, 5, 3, 2, 1)  # occurrences; the largest that cannot score enough is chosen
_MARGIN: Final = 1.001  # for rounding


@routine
def prune(scratch: Scratch, segment: SegmentArrays, job: Job, start: int, to_beat: float) -> int:
    """Drop weak pages from register 0, and return their number. Deleted and adult pages stay, for COLLECT.

    The signals from `start` on must be single terms with plain counts.
    """
    for few in _FEW:
        if _most_earned(segment, job, start, few) * segment.usual_prior[0] * _MARGIN < to_beat:
            pages, kept = pages_in(scratch, 0), pages_in(scratch, 1)
            _mark_stronger(scratch, segment, job, start, few)
            for others in (segment.high_prior_docs, segment.deleted_docs, segment.adult):
                unite(kept, others)
            before = size_of(pages)
            intersect(pages, kept)
            clear(scratch, 1)
            scratch.status[FOCUS] = ANYWHERE
            return before - size_of(pages)
    return 0


@routine
def _is_text(ranges: Buffer, slot: int) -> bool:
    """Whether the slot is exactly one term in BODY or EXACT. A prefix may be several."""
    return slot % FIELD_COUNT in (BODY, EXACT) and ranges[2 * slot + 1] - ranges[2 * slot] == 1


@routine
def _most_earned(segment: SegmentArrays, job: Job, start: int, few: int) -> float:
    """The highest score of a page that has each term at most `few` times in its text, and nowhere else."""
    _, ranges, counts, table, program = job
    score = evidence = 0.0
    for at in range(start, len(program), INSTRUCTION):
        if program[at] == MATCH_TERMS:
            for slot in (int(program[at + SLOT]) + BODY, int(program[at + SLOT]) + EXACT):
                if _is_text(ranges, slot):
                    scoring = scoring_for(segment, table, SCORED, counts, slot, 1, 0)
                    evidence += scoring.weight * few / scoring.base
        elif program[at] == BOOST:
            score += program[at + WEIGHT] * evidence / (program[at + SHAPE] + evidence)
            evidence = 0.0
    return score + 1e-9  # every match scores at least PRESENT


@routine
def _mark_stronger(scratch: Scratch, segment: SegmentArrays, job: Job, start: int, few: int) -> None:
    """Put in register 1 the pages that have a term more than `few` times, or outside their text."""
    _, ranges, _, _, program = job
    kept = pages_in(scratch, 1)
    for at in range(start, len(program), INSTRUCTION):
        first_slot = int(program[at + SLOT])
        for slot in range(first_slot, first_slot + FIELD_COUNT * (program[at] == MATCH_TERMS)):
            postings = postings_for(segment, slot)
            first, end = range_of(postings, ranges, slot)
            most = few if _is_text(ranges, slot) else 0
            for posting in range(first, end):
                if postings.counts[posting] > most:
                    include(kept, postings.pages[posting] + 0)
