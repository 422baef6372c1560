"""Runs a program on one segment. An instruction is INSTRUCTION numbers:

    operation, target register, source register, slot, words, weight, slope, base, per_word

GATHER gives each page that holds a term or phrase `count` times, in a field of `length` words,

    weight * count / (slope * count + base + per_word * length)

which is BM25 with a slope of 1, and a plain or length-normalised count with a slope of 0. Its source only
names the pages of interest; what it does for others is unspecified. The operations from UNITE to REPORT
empty their source.
"""

from typing import Final, NamedTuple

from search.executor.best import PAGE_BITS, Best, offer
from search.executor.closeness import best_place, credit_word, read_boundaries
from search.executor.lookups import GONE, locate, run_of
from search.executor.phrases import all_hold, occurrences, rewind
from search.executor.registers import PRESENT, SPAN, Scratch, add, boost, clear, narrow, unite
from search.index.fields import BODY, FIELD_COUNT, LINK_FIELDS
from search.index.postings import Postings, count_at, seek
from search.jit import Buffer, Kernel, routine

INSTRUCTION: Final = 9

GATHER: Final = 0
EVERYTHING: Final = 1  # put every page in the target
CHOSEN: Final = 2  # put the pages that `best` lists in the target
UNITE: Final = 3
INTERSECT: Final = 4  # adding the scores
INTERSECT_LEAST: Final = 5
SUBTRACT: Final = 6
BOOST: Final = 7  # with `weight`, and `base` as the score that earns half of it
COLLECT: Final = 8  # offer the source's pages to `best`; times their priors if `weight` is set
REPORT: Final = 9  # write the source's scores, times their priors, beside the pages that `best` lists
# Raise register 0 by `weight` times closeness.best_place, with `slope` as its strictness. `slot` is the
# field's BOUNDARY, and the next `words` instructions are OPERANDs: each has a word's slot and its share.
TOGETHER: Final = 10
OPERAND: Final = 11

_PROBE_COST: Final = 12  # looking a page up in a run costs about as much as reading this many postings


class PageFacts(NamedTuple):
    keys: Buffer
    states: Buffer
    priors: Buffer


class _Scoring(NamedTuple):
    lengths_start: int
    weight: float
    slope: float
    base: float
    per_word: float


@Kernel
def execute(
    pages: Postings,
    links: Postings,
    facts: PageFacts,
    segment: int,
    encoded: Buffer,
    ranges: Buffer,
    program: Buffer,
    worst_shown: int,
    scratch: Scratch,
    best: Best,
) -> None:
    """`worst_shown` is the last state of a page that may be a hit."""
    locate(pages, links, encoded, ranges)
    for at in range(0, len(program), INSTRUCTION):
        operation, target, source = int(program[at]), int(program[at + 1]), int(program[at + 2])
        weight, base = program[at + 5], program[at + 7]
        slot, words = int(program[at + 3]), int(program[at + 4])
        postings = links if slot % FIELD_COUNT in LINK_FIELDS else pages
        if operation == GATHER:
            lengths_start = slot % FIELD_COUNT * len(facts.keys)
            scoring = _Scoring(lengths_start, weight, program[at + 6], base, program[at + 8])
            if words == 1:
                _gather_term(scratch, target, source, postings, ranges, slot, scoring)
            else:
                _gather_phrase(scratch, target, source, postings, ranges, slot, words, scoring)
        elif operation == TOGETHER:
            _raise_together(scratch, postings, ranges, program, at)
        elif operation == EVERYTHING:
            for page in range(len(facts.keys)):
                scratch.sizes[target] = add(scratch, target * SPAN, scratch.sizes[target], page, PRESENT)
        elif operation == CHOSEN:
            _choose(scratch, target, segment, best)
        elif operation == UNITE:
            unite(scratch, target, source)
        elif operation == BOOST:
            boost(scratch, target, source, weight, base)
        elif operation == COLLECT:
            _collect(scratch, source, facts, weight != 0, worst_shown, segment, best)
        elif operation == REPORT:
            _report(scratch, source, facts, segment, best)
        elif operation != OPERAND:
            narrow(scratch, target, source, operation != SUBTRACT, operation == INTERSECT_LEAST)
        if UNITE <= operation <= REPORT:
            clear(scratch, source)


@routine
def _raise_together(scratch: Scratch, postings: Postings, ranges: Buffer, program: Buffer, at: int) -> None:
    slot, words = int(program[at + 3]), int(program[at + 4])
    for i in range(scratch.sizes[0]):
        page = scratch.members[i] + 0
        boundaries = read_boundaries(scratch, postings, ranges, slot, page)
        if boundaries or slot % FIELD_COUNT == BODY:
            for word in range(at + INSTRUCTION, at + INSTRUCTION * (words + 1), INSTRUCTION):
                credit_word(
                    scratch, postings, ranges, int(program[word + 3]), page, program[word + 5], boundaries
                )
            scratch.scores[page] += program[at + 5] * best_place(scratch, boundaries, program[at + 6])


@routine
def _score(scoring: _Scoring, postings: Postings, page: int, count: int) -> float:
    length: int = postings.lengths[max(scoring.lengths_start, 0) + page]
    return scoring.weight * count / (scoring.slope * count + scoring.base + scoring.per_word * length)


@routine
def _gather_term(
    scratch: Scratch,
    target: int,
    within: int,
    postings: Postings,
    ranges: Buffer,
    slot: int,
    scoring: _Scoring,
) -> None:
    first, end = run_of(postings, ranges, slot)
    base, size = max(target, 0) * SPAN, scratch.sizes[target]
    is_ordered = ranges[2 * slot + 1] - ranges[2 * slot] == 1
    if within >= 0 and is_ordered and scratch.sizes[within] * _PROBE_COST < end - first:
        posting, previous = first, 0
        for i in range(scratch.sizes[within]):
            page = scratch.members[within * SPAN + i] + 0
            posting, previous = seek(postings.pages, posting if page >= previous else first, end, page), page
            if posting < end and postings.pages[posting] == page:
                size = add(
                    scratch, base, size, page, _score(scoring, postings, page, count_at(postings, posting))
                )
    else:
        for posting in range(max(first, 0), end):
            page = postings.pages[posting] + 0
            size = add(
                scratch, base, size, page, _score(scoring, postings, page, count_at(postings, posting))
            )
    scratch.sizes[target] = size


@routine
def _gather_phrase(
    scratch: Scratch,
    target: int,
    within: int,
    postings: Postings,
    ranges: Buffer,
    slot: int,
    words: int,
    scoring: _Scoring,
) -> None:
    """Tries the pages of the rarest word, or the pages of interest if those are fewer."""
    first, end = run_of(postings, ranges, slot)
    for word in range(1, words):
        other_first, other_end = run_of(postings, ranges, slot + word * FIELD_COUNT)
        if other_end - other_first < end - first:
            first, end = other_first, other_end
    probing = within >= 0 and scratch.sizes[within] < end - first
    previous = SPAN
    for i in range(scratch.sizes[within] if probing else end - first):
        page = (scratch.members[within * SPAN + i] if probing else postings.pages[first + i]) + 0
        if page < previous:
            rewind(scratch, postings, ranges, slot, words)
        previous = page
        of_interest = within < 0 or scratch.scores[within * SPAN + page] != 0
        if of_interest and all_hold(scratch, postings, ranges, slot, words, page):
            count = occurrences(scratch, postings, words)
            if count:
                score = _score(scoring, postings, page, count)
                scratch.sizes[target] = add(scratch, target * SPAN, scratch.sizes[target], page, score)


@routine
def _collect(
    scratch: Scratch,
    source: int,
    facts: PageFacts,
    with_priors: bool,
    worst_shown: int,
    segment: int,
    best: Best,
) -> None:
    base = max(source, 0) * SPAN
    size, to_beat = scratch.sizes[source], best.scores[0]
    shown = size
    for i in range(size):
        page = scratch.members[base + i]
        score = scratch.scores[base + page] * (facts.priors[page] if with_priors else 1.0)
        scratch.scores[base + page] = 0
        if facts.states[page] > worst_shown:
            shown -= 1
            best.totals[min(facts.states[page] + 0, GONE)] += 1
        elif score >= to_beat:
            offer(best, score, facts.keys[page], segment << PAGE_BITS | page)
            to_beat = best.scores[0]
    best.totals[0] += shown
    scratch.sizes[source] = 0


@routine
def _choose(scratch: Scratch, target: int, segment: int, best: Best) -> None:
    for address in best.addresses:
        if address >> PAGE_BITS == segment:
            page = address - (segment << PAGE_BITS)
            scratch.sizes[target] = add(scratch, target * SPAN, scratch.sizes[target], page, PRESENT)


@routine
def _report(scratch: Scratch, source: int, facts: PageFacts, segment: int, best: Best) -> None:
    for i in range(len(best.addresses)):
        if best.addresses[i] >> PAGE_BITS == segment:
            page = best.addresses[i] - (segment << PAGE_BITS)
            best.scores[i] = scratch.scores[source * SPAN + page] * facts.priors[page]
