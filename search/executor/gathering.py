"""Adds the pages that hold a term or a phrase to a register.

`within` is a register with the pages of interest, or ANYWHERE. Other pages may or may not be added.
"""

from typing import Final

from search.executor.lookups import run_of
from search.executor.phrases import all_hold, count_pair, occurrences, rewind
from search.executor.registers import SPAN, Scratch, add, clear
from search.executor.scoring import Scoring, score_of
from search.index.fields import FIELD_COUNT
from search.index.postings import MAX_PAGES, Postings, count_at, seek
from search.jit import Buffer, routine

_PROBE_COST: Final = 20  # looking a page up in a run costs about as much as reading this many postings


@routine
def select(scratch: Scratch, within: int, postings: Postings, first: int, end: int) -> int:
    """List in `scratch.selected` the postings of one term that are in a register's pages, and count them."""
    base, count = max(within, 0) * SPAN, 0
    if scratch.sizes[within] * _PROBE_COST >= end - first:
        for posting in range(max(first, 0), min(end, first + MAX_PAGES)):
            scratch.selected[max(count, 0)] = posting
            count += scratch.scores[base + postings.pages[posting]] != 0
        return count
    posting, previous = first, 0
    for i in range(scratch.sizes[within]):
        page = scratch.members[base + i] + 0
        posting, previous = seek(postings.pages, posting if page >= previous else first, end, page), page
        scratch.selected[count] = posting
        count += posting < end and postings.pages[posting] == page
    return count


@routine
def gather_term(
    scratch: Scratch,
    target: int,
    within: int,
    postings: Postings,
    ranges: Buffer,
    slot: int,
    scoring: Scoring,
) -> int:
    """Returns how many postings it added."""
    first, end = run_of(postings, ranges, slot)
    base, size = max(target, 0) * SPAN, scratch.sizes[target]
    selecting = within >= 0 and ranges[2 * slot + 1] - ranges[2 * slot] == 1  # a prefix is in no order
    count = select(scratch, within, postings, first, end) if selecting else end - first
    for i in range(count):
        posting = max(scratch.selected[i] + 0 if selecting else first + i, 0)
        page = postings.pages[posting] + 0
        size = add(
            scratch, base, size, page, score_of(scoring, postings.lengths, page, count_at(postings, posting))
        )
    scratch.sizes[target] = size
    return count


@routine
def gather_phrase(
    scratch: Scratch,
    target: int,
    within: int,
    postings: Postings,
    ranges: Buffer,
    slot: int,
    words: int,
    scoring: Scoring,
) -> None:
    """Reads positions only in the pages of interest that hold the two rarest words."""
    rarest = _rarest(postings, ranges, slot, words, -1)
    first, end = run_of(postings, ranges, rarest)
    spare, size = target + 1, 0  # a register, whose scores say which posting of the rarest word a page has
    for i in range(select(scratch, within, postings, first, end) if within >= 0 else end - first):
        posting = max(scratch.selected[i] + 0 if within >= 0 else first + i, 0)
        size = add(scratch, spare * SPAN, size, postings.pages[posting] + 0, posting - first + 1.0)
    scratch.sizes[spare] = size
    second = _rarest(postings, ranges, slot, words, rarest)
    second_first, second_end = run_of(postings, ranges, second)
    previous = SPAN
    for i in range(select(scratch, spare, postings, second_first, second_end)):
        posting = max(scratch.selected[i], 0)
        page = postings.pages[posting] + 0
        if words == 2:
            other = min(first + int(scratch.scores[spare * SPAN + page]) - 1, end - 1)
            count = count_pair(scratch, postings, other, posting, 1 if rarest == slot else -1)
        else:
            if page < previous:
                rewind(scratch, postings, ranges, slot, words)
            previous = page
            count = occurrences(scratch, postings, words) if all_hold(scratch, postings, words, page) else 0
        if count:
            score = score_of(scoring, postings.lengths, page, count)
            scratch.sizes[target] = add(scratch, target * SPAN, scratch.sizes[target], page, score)
    clear(scratch, spare)


@routine
def _rarest(postings: Postings, ranges: Buffer, slot: int, words: int, but: int) -> int:
    rarest, fewest = slot, len(postings.pages) + 1
    for candidate in range(slot, slot + words * FIELD_COUNT, FIELD_COUNT):
        first, end = run_of(postings, ranges, candidate)
        if candidate != but and end - first < fewest:
            rarest, fewest = candidate, end - first
    return rarest
