"""Counts the pages in register 0, and offers them to the best so far."""

from typing import NamedTuple

from search.executor.best import PAGE_BITS, Best, offer
from search.executor.lookups import GONE
from search.executor.registers import SPAN, Scratch
from search.executor.scoring import Scoring, score_of
from search.index.postings import Postings, count_at
from search.jit import Buffer, routine


class PageFacts(NamedTuple):
    keys: Buffer
    states: Buffer
    priors: Buffer
    worst_state: Buffer  # one number


class Showing(NamedTuple):
    segment: int
    worst_shown: int  # the last state of a page that may be a hit


@routine
def collect(scratch: Scratch, facts: PageFacts, showing: Showing, with_priors: bool, best: Best) -> None:
    shown = scratch.sizes[0]
    to_beat = best.scores[0]
    for i in range(scratch.sizes[0]):
        page = scratch.members[i]
        score = scratch.scores[page] * (facts.priors[page] if with_priors else 1.0)
        if facts.states[page] > showing.worst_shown:
            shown -= 1
            best.totals[min(facts.states[page] + 0, GONE)] += 1
        elif score >= to_beat:
            offer(best, score, facts.keys[page], showing.segment << PAGE_BITS | page)
            to_beat = best.scores[0]
    best.totals[0] += shown


@routine
def collect_others(
    scratch: Scratch,
    facts: PageFacts,
    showing: Showing,
    postings: Postings,
    run: tuple[int, int],
    collected: int,
    scoring: Scoring,
    best: Best,
) -> None:
    """After `collect`: the pages of one last term that are not in the register, all but `collected` of them.

    They hold nothing else that the query wants, so often none can be among the best, and then their
    postings are not even read.
    """
    first, end = max(run[0], 0), run[1]
    shown = end - first - collected
    if facts.worst_state[0] > showing.worst_shown:
        for posting in range(first, end):
            page = postings.pages[posting]
            if facts.states[page] > showing.worst_shown and scratch.scores[page] == 0:
                shown -= 1
                best.totals[min(facts.states[page] + 0, GONE)] += 1
    best.totals[0] += shown
    nearly = best.scores[0] * (1 - 1e-6)  # a register rounds its scores
    if nearly * scoring.slope >= scoring.weight:  # no count can earn as much
        return
    for posting in range(first, end):
        page = postings.pages[posting] + 0
        score = score_of(scoring, postings.lengths, page, count_at(postings, posting))
        if score >= nearly and scratch.scores[page] == 0 and facts.states[page] <= showing.worst_shown:
            scratch.scores[SPAN - 1] = score  # no page's place: this only rounds it as `collect` would
            offer(best, scratch.scores[SPAN - 1] * 1.0, facts.keys[page], showing.segment << PAGE_BITS | page)
            nearly = best.scores[0] * (1 - 1e-6)
