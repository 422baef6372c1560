"""Adds the pages that hold a term or a phrase to a register.

`within` is a register with the pages of interest, or ANYWHERE. Other pages may or may not be added.
"""

from typing import Final

from search.executor.bitset import exclude_all, holds, include, include_if, list_pages, size_of
from search.executor.lookups import PostingsRange, range_of
from search.executor.pairs import count_pairs
from search.executor.phrases import count_phrases
from search.executor.registers import FOCUS, FOCUS_LISTED, FOCUS_SIZE, SPAN, Scratch, add, pages_in
from search.executor.similarity import Scoring, admits, score_of
from search.index.fields import FIELD_COUNT
from search.index.postings import MAX_PAGES, PROBE_COST, Postings, count_at, seek_page
from search.jit import Buffer, prefetch, routine

_SHORT_RANGE: Final = 256  # postings; reading them costs less than counting a set does


@routine
def _scan(pages: Buffer, postings: Postings, bounds: PostingsRange, selected: Buffer) -> int:
    """List the postings of one term that are in a set of pages, and count them."""
    count = 0
    for posting in range(bounds[0], min(bounds[1], bounds[0] + MAX_PAGES)):
        selected[count] = posting
        count += holds(pages, postings.pages[posting] + 0)
    return count


@routine
def _probe(listed: Buffer, postings: Postings, bounds: PostingsRange, selected: Buffer) -> int:
    """As `_scan`, but seeks each page of a short sorted list."""
    posting, count = bounds[0], 0
    density = (bounds[1] - bounds[0]) * FIELD_COUNT / len(postings.lengths)
    for page in listed:
        prefetch(postings.pages, bounds[0] + int(page * density))
    for page in listed:
        posting = seek_page(postings, posting, bounds[1], page + 0)
        selected[count] = posting
        count += posting < bounds[1] and postings.pages[posting] == page
    return count


@routine
def _lists_few(scratch: Scratch, within: int, bounds: PostingsRange) -> bool:
    """Whether so few pages are of interest that probing is faster than scanning. If so, fills `listed`."""
    status = scratch.status
    if within < 0 or (bounds[1] - bounds[0] < _SHORT_RANGE and status[FOCUS] != within):
        return False
    if status[FOCUS] != within:
        status[FOCUS], status[FOCUS_LISTED] = within, 0
        status[FOCUS_SIZE] = size_of(pages_in(scratch, within))
    if status[FOCUS_SIZE] * PROBE_COST >= bounds[1] - bounds[0]:
        return False
    if not status[FOCUS_LISTED]:
        list_pages(pages_in(scratch, within), scratch.listed)
        status[FOCUS_LISTED] = 1
    return True


@routine
def _select(scratch: Scratch, within: int, postings: Postings, bounds: PostingsRange) -> int:
    """List in `scratch.selected` the postings of one term that are in a register's pages, and count them."""
    if _lists_few(scratch, within, bounds):
        return _probe(scratch.listed[: scratch.status[FOCUS_SIZE]], postings, bounds, scratch.selected)
    return _scan(pages_in(scratch, within), postings, bounds, scratch.selected)


@routine
def mark_postings(
    scratch: Scratch, target: int, within: int, postings: Postings, bounds: PostingsRange, scoring: Scoring
) -> None:
    """Add pages without scores. `within` must be ANYWHERE for a prefix, whose pages are not sorted."""
    pages = pages_in(scratch, target)
    if _lists_few(scratch, within, bounds):
        listed = scratch.listed[: scratch.status[FOCUS_SIZE]]
        for i in range(_probe(listed, postings, bounds, scratch.selected)):
            _mark(pages, postings.pages[scratch.selected[i]] + 0, scoring)
        return
    # Nearby pages share a word of the set and would stall each other, so four quarters take turns.
    first, quarter = bounds[0], bounds[1] - bounds[0] >> 2
    for posting in range(first, first + quarter):
        for turn in range(4):
            _mark(pages, postings.pages[posting + turn * quarter] + 0, scoring)
    for posting in range(first + 4 * quarter, bounds[1]):
        _mark(pages, postings.pages[posting] + 0, scoring)


@routine
def _mark(pages: Buffer, page: int, scoring: Scoring) -> None:
    include_if(pages, page, admits(scoring, page))


@routine
def score_postings(
    scratch: Scratch, target: int, within: int, postings: Postings, bounds: PostingsRange, scoring: Scoring
) -> None:
    """As `mark_postings`, with scores."""
    pages, base, size = pages_in(scratch, target), target * SPAN, scratch.sizes[target]
    for i in range(_select(scratch, within, postings, bounds) if within >= 0 else bounds[1] - bounds[0]):
        posting = scratch.selected[i] + 0 if within >= 0 else bounds[0] + i
        page, count = postings.pages[posting] + 0, count_at(postings, posting)
        if admits(scoring, page):
            include(pages, page)
            size = add(scratch, base, size, page, score_of(scoring, page, count))
    scratch.sizes[target] = size


@routine
def score_phrase(
    scratch: Scratch,
    target: int,
    within: int,
    postings: Postings,
    ranges: Buffer,
    slot: int,
    words: int,
    scoring: Scoring,
) -> None:
    """Add and score the pages with a phrase. Positions are read only where its two rarest words occur."""
    rarest = _rarest(postings, ranges, slot, words, -1)
    second = _rarest(postings, ranges, slot, words, rarest)
    both = range_of(postings, ranges, rarest), range_of(postings, ranges, second)
    pages = pages_in(scratch, target)
    candidates = _pair_up(scratch, target + 1, within, postings, both[0], both[1])
    if words == 2:
        count_pairs(scratch, postings, candidates, both[0][0], 1 if rarest == slot else -1)
    else:
        count_phrases(scratch, postings, candidates, ranges, slot, words)
    size = scratch.sizes[target]
    for i in range(candidates):
        page, count = postings.pages[scratch.selected[i]] + 0, scratch.counted[i] + 0
        if count and admits(scoring, page):
            include(pages, page)
            size = add(scratch, target * SPAN, size, page, score_of(scoring, page, count))
    scratch.sizes[target] = size


@routine
def _pair_up(
    scratch: Scratch, spare: int, within: int, postings: Postings, bounds: PostingsRange, other: PostingsRange
) -> int:
    """Select the postings of `other` whose pages are of interest and in `bounds`, and count them.

    `scratch.partners` gets each such page's place in `bounds`.
    """
    pages, listed = pages_in(scratch, spare), scratch.members[spare * SPAN : (spare + 1) * SPAN]
    count = (
        _select(scratch, within, postings, bounds) if within >= 0 else min(bounds[1] - bounds[0], MAX_PAGES)
    )
    for i in range(count):
        posting = scratch.selected[i] + 0 if within >= 0 else bounds[0] + i
        listed[i] = page = postings.pages[posting] + 0
        scratch.partners[page] = posting - bounds[0]
        include(pages, page)
    if count * PROBE_COST <= other[1] - other[0]:
        count = _probe(listed[:count], postings, other, scratch.selected)
    else:
        count = _scan(pages, postings, other, scratch.selected)
    exclude_all(pages)
    return count


@routine
def _rarest(postings: Postings, ranges: Buffer, slot: int, words: int, but: int) -> int:
    rarest, fewest = slot, len(postings.pages) + 1
    for candidate in range(slot, slot + words * FIELD_COUNT, FIELD_COUNT):
        first, end = range_of(postings, ranges, candidate)
        if candidate != but and end - first < fewest:
            rarest, fewest = candidate, end - first
    return rarest
