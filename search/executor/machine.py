"""Runs a program on one segment. An instruction is INSTRUCTION numbers:

    operation, target register, source register, slot, words, weight, shape

The operations from UNITE to REPORT empty their source.
"""

from typing import Final

from search.executor.best import PAGE_BITS, Best
from search.executor.closeness import best_place, credit_word, read_boundaries
from search.executor.collecting import PageFacts, Showing, collect, collect_others
from search.executor.gathering import gather_phrase, gather_term
from search.executor.lookups import locate, run_of
from search.executor.registers import PRESENT, SPAN, Scratch, add, boost, clear, narrow, unite
from search.executor.scoring import scoring_for
from search.index.fields import BODY, FIELD_COUNT, LINK_FIELDS, TITLE
from search.index.postings import Postings
from search.jit import Buffer, Kernel, routine

_TARGET, _SOURCE, _SLOT, _WORDS, _WEIGHT, _SHAPE = range(1, 7)
INSTRUCTION: Final = 7
ALL_FIELDS: Final = (1 << FIELD_COUNT) - 1

# Add the pages that hold `words` terms in a row, in the fields whose bits `shape` has. The source has the
# pages of interest, and `weight` names a half of the scoring table.
GATHER: Final = 0
EVERYTHING: Final = 1  # put every page in the target
CHOSEN: Final = 2  # put the pages that `best` lists in the target
UNITE: Final = 3
INTERSECT: Final = 4  # adding the scores
INTERSECT_LEAST: Final = 5
SUBTRACT: Final = 6
BOOST: Final = 7  # by up to `weight`, and by half of it where the source's score is `shape`
COLLECT: Final = 8  # offer register 0 to `best`, times the priors if `weight` is set
REPORT: Final = 9  # write register 0, times the priors, beside the pages that `best` lists
# Raise register 0 by `weight` times closeness.best_place, with `shape` as its strictness. `slot` is the
# field's BOUNDARY, and the next `words` instructions are OPERANDs: a word's first slot, and its share.
TOGETHER: Final = 10
OPERAND: Final = 11

_TITLE_CLOSENESS: Final = 1 / 3  # what a place in the title is worth beside one in the body

# Lookups, room for ranges, counts, scoring table and program.
Job = tuple[Buffer, Buffer, Buffer, Buffer, Buffer]


@Kernel
def execute(
    pages: Postings,
    links: Postings,
    facts: PageFacts,
    segment: int,
    job: Job,
    worst_shown: int,
    scratch: Scratch,
    best: Best,
) -> None:
    encoded, ranges, _, _, program = job
    showing = Showing(segment, worst_shown)
    locate(pages, links, encoded, ranges)
    for at in range(0, len(program), INSTRUCTION):
        operation = int(program[at])
        target, source = int(program[at + _TARGET]), int(program[at + _SOURCE])
        if operation == GATHER:
            _gather(pages, links, facts, showing, job, at, scratch, best)
        elif operation == TOGETHER:
            postings = links if int(program[at + _SLOT]) % FIELD_COUNT in LINK_FIELDS else pages
            _raise_together(scratch, postings, ranges, program, at)
        elif operation == EVERYTHING:
            for page in range(len(facts.keys)):
                scratch.sizes[target] = add(scratch, target * SPAN, scratch.sizes[target], page, PRESENT)
        elif operation == CHOSEN:
            _choose(scratch, target, segment, best)
        elif operation == UNITE:
            unite(scratch, target, source)
        elif operation == BOOST:
            boost(scratch, target, source, program[at + _WEIGHT], program[at + _SHAPE])
        elif operation == COLLECT:
            collect(scratch, facts, showing, program[at + _WEIGHT] != 0, best)
        elif operation == REPORT:
            _report(scratch, facts, segment, best)
        elif operation != OPERAND:
            narrow(scratch, target, source, operation != SUBTRACT, operation == INTERSECT_LEAST)
        if UNITE <= operation <= REPORT:
            clear(scratch, source)


@routine
def _gather(
    pages: Postings,
    links: Postings,
    facts: PageFacts,
    showing: Showing,
    job: Job,
    at: int,
    scratch: Scratch,
    best: Best,
) -> None:
    """The body, which has the most postings, goes last. If nothing follows it, it is collected at once."""
    _, ranges, counts, table, program = job
    target, within = int(program[at + _TARGET]), int(program[at + _SOURCE])
    words, following = int(program[at + _WORDS]), at + INSTRUCTION
    for turn in range(1, FIELD_COUNT + 1):
        field = (BODY + turn) % FIELD_COUNT
        slot = int(program[at + _SLOT]) + field
        if ranges[2 * slot] == ranges[2 * slot + 1] or not int(program[at + _SHAPE]) >> field & 1:
            continue
        postings = links if field in LINK_FIELDS else pages
        scoring = scoring_for(table, int(program[at + _WEIGHT]), counts, slot, words, len(facts.keys))
        if scoring.weight == 0:
            continue
        if words > 1:
            gather_phrase(scratch, target, within, postings, ranges, slot, words, scoring)
            continue
        is_last = field == BODY and program[following] == COLLECT and not program[following + _WEIGHT]
        added = gather_term(scratch, target, target if is_last else within, postings, ranges, slot, scoring)
        if is_last:
            collect(scratch, facts, showing, False, best)
            collect_others(
                scratch, facts, showing, postings, run_of(postings, ranges, slot), added, scoring, best
            )
            clear(scratch, target)


@routine
def _raise_together(scratch: Scratch, postings: Postings, ranges: Buffer, program: Buffer, at: int) -> None:
    """The title can stand in for the body, or a page would lose much by not repeating it there."""
    slot, words = int(program[at + _SLOT]), int(program[at + _WORDS])
    field = slot % FIELD_COUNT
    for i in range(scratch.sizes[0]):
        page = scratch.members[i] + 0
        boundaries = read_boundaries(scratch, postings, ranges, slot, page)
        if not boundaries and field != BODY:
            continue
        closeness = 0.0
        for read in range(TITLE if field == BODY else field, field + 1):  # BODY follows TITLE
            for word in range(at + INSTRUCTION, at + INSTRUCTION * (words + 1), INSTRUCTION):
                word_slot, share = int(program[word + _SLOT]) + read, program[word + _WEIGHT]
                credit_word(scratch, postings, ranges, word_slot, page, share, boundaries)
            closeness = max(
                _TITLE_CLOSENESS * closeness, best_place(scratch, boundaries, program[at + _SHAPE])
            )
        scratch.scores[page] += program[at + _WEIGHT] * closeness


@routine
def _choose(scratch: Scratch, target: int, segment: int, best: Best) -> None:
    for address in best.addresses:
        if address >> PAGE_BITS == segment:
            page = address - (segment << PAGE_BITS)
            scratch.sizes[target] = add(scratch, target * SPAN, scratch.sizes[target], page, PRESENT)


@routine
def _report(scratch: Scratch, facts: PageFacts, segment: int, best: Best) -> None:
    for i in range(len(best.addresses)):
        if best.addresses[i] >> PAGE_BITS == segment:
            page = best.addresses[i] - (segment << PAGE_BITS)
            best.scores[i] = scratch.scores[page] * facts.priors[page]
