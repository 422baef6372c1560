"""Adds the pages that hold a term or a phrase to a register.

`within` is a register with the pages of interest, or ANYWHERE. Other pages may or may not be added.
"""

from typing import Final

from search.executor.lookups import run_of
from search.executor.phrases import all_hold, count_pair, occurrences, rewind
from search.executor.registers import SPAN, Scratch, add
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
    """Tries the pages of the rarest word that are of interest."""
    first, end = run_of(postings, ranges, slot)
    for word in range(1, words):
        other_first, other_end = run_of(postings, ranges, slot + word * FIELD_COUNT)
        if other_end - other_first < end - first:
            first, end = other_first, other_end
    previous = SPAN
    for i in range(select(scratch, within, postings, first, end) if within >= 0 else end - first):
        page = postings.pages[scratch.selected[i] + 0 if within >= 0 else first + i] + 0
        if page < previous:
            rewind(scratch, postings, ranges, slot, words)
        previous = page
        if all_hold(scratch, postings, words, page):
            if words == 2:
                count = count_pair(scratch, postings, scratch.cursors[0], scratch.cursors[2])
            else:
                count = occurrences(scratch, postings, words)
            if count:
                score = score_of(scoring, postings.lengths, page, count)
                scratch.sizes[target] = add(scratch, target * SPAN, scratch.sizes[target], page, score)
