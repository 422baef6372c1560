"""The register machine: runs a query's program on each segment."""

from typing import Final

from search.executor import program as op
from search.executor import registers
from search.executor.bitset import include, include_all, intersect, subtract, unite, words_for
from search.executor.collector import collect
from search.executor.lookups import SegmentArrays, locate, postings_for, range_of
from search.executor.maxscore import defer
from search.executor.program import INSTRUCTION, SHAPE, SLOT, SOURCE, TARGET, WEIGHT, WORDS, Job
from search.executor.proximity import best_place, credit_word, read_boundaries
from search.executor.pruning import prune
from search.executor.registers import ANYWHERE, FOCUS, PRESENT, SET_WORDS, Scratch, clear, pages_in
from search.executor.similarity import DEFERRED, scoring_for
from search.executor.term_scorer import mark_postings, score_phrase, score_postings
from search.executor.top_docs import PAGE_BITS, PAGE_MASK, TopDocs, sort_heap
from search.index.fields import BODY, FIELD_COUNT, LINK_FIELDS, NO_VALUE, TITLE
from search.index.postings import Postings
from search.jit import Buffer, Kernel, KernelArgs, forward, routine

_TITLE_PROXIMITY: Final = 1 / 3  # the weight of proximity in the title, relative to the body


@Kernel
def execute(
    segments: KernelArgs[SegmentArrays],
    given: Job,
    safe: bool,
    scratches: KernelArgs[Scratch],
    room: tuple[Buffer, Buffer, Buffer],
    match_set: Buffer,
) -> tuple[int, int]:
    """Return how many pages COLLECT found, and how many more `safe` hid. `room` holds a TopDocs.

    SAVE_MATCHES writes to `match_set`, which has the bit sets of all segments, end to end.
    """
    job, scratch, best = forward(given), scratches[0], TopDocs(*forward(room))
    (matches,) = forward((match_set,))
    encoded, ranges, _, _, program = job
    last = len(program) - INSTRUCTION
    total = hidden = saved = 0
    for number in range(len(segments)):
        segment = segments[number]
        scratch.status[SET_WORDS], scratch.status[FOCUS] = words_for(len(segment.keys)), ANYWHERE
        if program[0] == op.SELECT and not _select_pages(scratch, number, best):
            continue
        locate(segment, encoded, ranges)
        for at in range(0, last, INSTRUCTION):
            if program[at] == op.PRUNE:
                total += prune(scratch, segment, job, at + INSTRUCTION, best.scores[0])
            elif program[at] == op.SAVE_MATCHES:
                _save_matches(scratch, segment, safe, matches[saved:])
                saved += scratch.status[SET_WORDS]
            else:
                _step(scratch, segment, job, at)
        if program[last] == op.COLLECT:
            found = collect(scratch, segment, number, safe, program[last + WEIGHT] != 0, best)
            total, hidden = total + found[0], hidden + found[1]
        else:
            _report(scratch, segment, number, best)
        clear(scratch, 0)
    if program[last] == op.COLLECT:
        sort_heap(best)
    return total, hidden


@routine
def _save_matches(scratch: Scratch, segment: SegmentArrays, safe: bool, matches: Buffer) -> None:
    unite(matches, pages_in(scratch, 0))
    subtract(matches, segment.deleted_docs)
    if safe:
        subtract(matches, segment.adult)


@routine
def _step(scratch: Scratch, segment: SegmentArrays, job: Job, at: int) -> None:
    _, ranges, _, _, program = job
    operation, target, source = int(program[at]), int(program[at + TARGET]), int(program[at + SOURCE])
    if operation == op.MATCH_TERMS:
        _match_terms(scratch, segment, job, at)
    elif operation == op.MATCH_ALL:
        include_all(pages_in(scratch, target), len(segment.keys))
    elif operation == op.IN_RANGE:
        _mark_range(pages_in(scratch, target), segment, program, at)
    elif operation == op.PROXIMITY:
        _add_proximity(scratch, postings_for(segment, int(program[at + SLOT])), ranges, program, at)
    elif operation == op.BOOST:
        registers.boost(scratch, target, source, program[at + WEIGHT], program[at + SHAPE])
        clear(scratch, source)
    elif operation in (op.UNITE, op.INTERSECT, op.INTERSECT_LEAST, op.SUBTRACT):
        _combine(scratch, operation, target, source)


@routine
def _mark_range(pages: Buffer, segment: SegmentArrays, program: Buffer, at: int) -> None:
    start = int(program[at + SLOT]) * len(segment.keys)
    for page in range(len(segment.keys)):
        number = segment.columns.numbers[start + page]
        if number != NO_VALUE and program[at + WEIGHT] <= number < program[at + SHAPE]:
            include(pages, page)


@routine
def _combine(scratch: Scratch, operation: int, target: int, source: int) -> None:
    if operation == op.INTERSECT_LEAST:
        registers.keep_least_scores(scratch, target, source)
    elif operation != op.SUBTRACT:
        registers.add_scores(scratch, target, source)
    pages, others = pages_in(scratch, target), pages_in(scratch, source)
    if operation == op.UNITE:
        unite(pages, others)
    elif operation == op.SUBTRACT:
        subtract(pages, others)
    else:
        intersect(pages, others)
    clear(scratch, source)
    scratch.status[FOCUS] = ANYWHERE


@routine
def _match_terms(scratch: Scratch, segment: SegmentArrays, job: Job, at: int) -> None:
    _, ranges, counts, table, program = job
    target, words, how = int(program[at + TARGET]), int(program[at + WORDS]), int(program[at + WEIGHT])
    shape = int(program[at + SHAPE])
    for field in range(FIELD_COUNT):
        slot = int(program[at + SLOT]) + field
        terms = ranges[2 * slot + 1] - ranges[2 * slot]  # several for a prefix, whose pages are not sorted
        if not terms or not shape >> field & 1:
            continue
        scoring = scoring_for(segment, table, how, counts, slot, words, shape >> FIELD_COUNT)
        if scoring.weight == 0:
            continue
        postings = postings_for(segment, slot)
        bounds = range_of(postings, ranges, slot)
        within = int(program[at + SOURCE]) if terms == 1 else ANYWHERE
        deferred = how == DEFERRED and scoring.slope > 0 and field not in LINK_FIELDS
        if words > 1:
            score_phrase(scratch, target, within, postings, ranges, slot, words, scoring)
        elif deferred or scoring.weight == PRESENT:
            mark_postings(scratch, target, within, postings, bounds, scoring)
            if deferred:
                defer(scratch, bounds, field, scoring)
        else:
            score_postings(scratch, target, within, postings, bounds, scoring)


@routine
def _add_proximity(scratch: Scratch, postings: Postings, ranges: Buffer, program: Buffer, at: int) -> None:
    """Add a proximity signal to register 0. For the body, proximity in the title counts too."""
    slot, words = int(program[at + SLOT]), int(program[at + WORDS])
    field = slot % FIELD_COUNT
    for i in range(scratch.sizes[0]):
        page = scratch.members[i] + 0
        boundaries = read_boundaries(scratch, postings, ranges, slot, page)
        if not boundaries and field != BODY:
            continue
        proximity = 0.0
        for read in range(TITLE if field == BODY else field, field + 1):  # BODY follows TITLE
            for word in range(at + INSTRUCTION, at + INSTRUCTION * (words + 1), INSTRUCTION):
                word_slot, share = int(program[word + SLOT]) + read, program[word + WEIGHT]
                credit_word(scratch, postings, ranges, word_slot, page, share, boundaries)
            best = best_place(scratch, boundaries, program[at + SHAPE])
            proximity = max(_TITLE_PROXIMITY * proximity, best)
        scratch.scores[page] += program[at + WEIGHT] * proximity


@routine
def _select_pages(scratch: Scratch, number: int, best: TopDocs) -> bool:
    """Put the pages that `best` lists in register 0, and return whether the segment has any."""
    for address in best.addresses:
        if address >> PAGE_BITS == number:
            page = address & PAGE_MASK
            include(pages_in(scratch, 0), page)
            scratch.sizes[0] = registers.add(scratch, 0, scratch.sizes[0], page, PRESENT)
    return bool(scratch.sizes[0])


@routine
def _report(scratch: Scratch, segment: SegmentArrays, number: int, best: TopDocs) -> None:
    for i in range(len(best.addresses)):
        if best.addresses[i] >> PAGE_BITS == number:
            page = best.addresses[i] & PAGE_MASK
            prior = 1.0 * segment.priors[page]  # in double precision, as COLLECT has it
            best.scores[i] = scratch.scores[page] * prior
