"""Upper-bound pruning for the default ranking: drops matches that cannot be among the best.

Most matches have the query's words only a few times, and only in the body. Once earlier segments have set
a score to beat, such a page is ruled out by its counts and its length, without being scored.
"""

from typing import Final

from search.executor.bitset import include, include_if, intersect, size_of, unite
from search.executor.lookups import PostingsRange, SegmentArrays, postings_for, range_of
from search.executor.program import BOOST, INSTRUCTION, MATCH_TERMS, SHAPE, SLOT, WEIGHT, Job
from search.executor.registers import ANYWHERE, FOCUS, Scratch, clear, pages_in
from search.executor.similarity import SCORED, Scoring, scoring_for
from search.index.fields import BODY, EXACT, FIELD_COUNT
from search.index.postings import LARGE, MAX_PAGES, Postings
from search.jit import Buffer, routine

# Occurrences in the shortest possible text. A longer one needs more of them for the same score.
# The largest that cannot score enough is chosen.
_FEW: Final = (24.0, 12.0, 8.0, 6.0, 5.0, 4.0, 3.0, 2.5, 2.0, 1.5, 1.0)
_POSTINGS_PER_MATCH: Final = 5  # with more, as for most ANDs, pruning costs more than it saves
_BLOCK: Final = 32  # postings that are skipped together if all their counts are low
_MARGIN: Final = 1.001  # for rounding


@routine
def prune(scratch: Scratch, segment: SegmentArrays, job: Job, start: int, to_beat: float) -> int:
    """Drop weak pages from register 0, and return their number. Deleted and adult pages stay, for COLLECT.

    The signals from `start` on must be single terms with plain counts.
    """
    before = size_of(pages_in(scratch, 0))
    if to_beat <= 0 or _postings_read(segment, job, start) > _POSTINGS_PER_MATCH * before:
        return 0
    for few in _FEW:
        if _most_earned(segment, job, start, few) * segment.usual_prior[0] * _MARGIN < to_beat:
            pages, kept = pages_in(scratch, 0), pages_in(scratch, 1)
            _mark_stronger(scratch, segment, job, start, few)
            for others in (segment.high_prior_docs, segment.deleted_docs, segment.adult):
                unite(kept, others)
            intersect(pages, kept)
            clear(scratch, 1)
            scratch.status[FOCUS] = ANYWHERE
            return before - size_of(pages)
    return 0


@routine
def _postings_read(segment: SegmentArrays, job: Job, start: int) -> int:
    _, ranges, _, _, program = job
    total = 0
    for at in range(start, len(program), INSTRUCTION):
        first_slot = int(program[at + SLOT])
        for slot in range(first_slot, first_slot + FIELD_COUNT * (program[at] == MATCH_TERMS)):
            first, end = range_of(postings_for(segment, slot), ranges, slot)
            total += end - first
    return total


@routine
def _is_text(ranges: Buffer, slot: int) -> bool:
    """Whether the slot is exactly one term in BODY or EXACT. A prefix may be several."""
    return slot % FIELD_COUNT in (BODY, EXACT) and ranges[2 * slot + 1] - ranges[2 * slot] == 1


@routine
def _most_earned(segment: SegmentArrays, job: Job, start: int, few: float) -> float:
    """The highest score of a page that has each term only a `few` times in its text, and nowhere else."""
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
def _mark_stronger(scratch: Scratch, segment: SegmentArrays, job: Job, start: int, few: float) -> None:
    """Put in register 1 the pages that have a term more than `few` times, or outside their text."""
    _, ranges, counts, table, program = job
    kept = pages_in(scratch, 1)
    for at in range(start, len(program), INSTRUCTION):
        first_slot = int(program[at + SLOT])
        for slot in range(first_slot, first_slot + FIELD_COUNT * (program[at] == MATCH_TERMS)):
            postings = postings_for(segment, slot)
            first, end = range_of(postings, ranges, slot)
            if _is_text(ranges, slot):
                scoring = scoring_for(segment, table, SCORED, counts, slot, 1, 0)
                _mark_frequent(kept, postings, (first, end), few, scoring, scratch.selected)
            else:
                for posting in range(first, end):
                    include(kept, postings.pages[posting] + 0)


@routine
def _mark_frequent(
    kept: Buffer, postings: Postings, bounds: PostingsRange, few: float, scoring: Scoring, selected: Buffer
) -> None:
    """Listing the higher counts first avoids a branch that cannot be predicted."""
    whole, per_word, above = int(few), few * scoring.per_word / scoring.base, 0
    end = min(bounds[1], bounds[0] + MAX_PAGES)
    for block in range(bounds[0], end, _BLOCK):
        if block + _BLOCK > end or _has_higher(postings.counts, block, whole):
            for posting in range(block, min(block + _BLOCK, end)):
                selected[above] = posting
                above += postings.counts[posting] > whole
    for i in range(above):
        page, count = postings.pages[selected[i]] + 0, postings.counts[selected[i]] + 0
        include_if(kept, page, (count > few + per_word * scoring.lengths[page]) | (count == LARGE))


@routine
def _has_higher(counts: Buffer, block: int, limit: int) -> bool:
    highest = counts[block]
    for i in range(1, _BLOCK):  # compiles to a few vector instructions
        highest = max(highest, counts[block + i])
    return bool(highest > limit)
