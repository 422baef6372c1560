"""Counts the pages in register 0, and collects the best of them.

A page is scored where it is first seen: among the register's members, or else in the postings of its most
valuable deferred term. It then leaves the set. A page that is skipped could not score enough later either.
"""

from search.executor.bitset import exclude, holds, list_pages, size_of, subtract
from search.executor.lookups import SegmentArrays
from search.executor.maxscore import completed, deferred_term, max_score_from, take_deferred
from search.executor.registers import PRESENT, Scratch, pages_in
from search.executor.similarity import admits, least_count, score_of
from search.executor.top_docs import PAGE_BITS, TopDocs, offer
from search.index.postings import LARGE, count_at
from search.jit import routine


@routine
def collect(
    scratch: Scratch, segment: SegmentArrays, number: int, safe: bool, with_priors: bool, best: TopDocs
) -> tuple[int, int]:
    """Return the number of hits, and of pages that `safe` hid. Priors cannot go with deferred terms."""
    pages, terms = pages_in(scratch, 0), take_deferred(scratch)
    subtract(pages, segment.deleted_docs)
    total = unhidden = size_of(pages)
    if safe and len(segment.adult):
        subtract(pages, segment.adult)
        total = size_of(pages)
    left = total - _offer_members(scratch, segment, number, terms, with_priors, best)
    for term in range(terms):
        if left and max_score_from(scratch, term) >= best.scores[0]:
            left -= _offer_term(scratch, segment, number, term, terms, best)
    if left and best.scores[0] < PRESENT**0.5:  # so low that pages with no score may be among the best
        for page in scratch.listed[: list_pages(pages, scratch.listed)]:
            score = PRESENT * (segment.priors[page] if with_priors else 1.0)
            offer(best, score, segment.keys[page], number << PAGE_BITS | page)
    return total, unhidden - total


@routine
def _offer_members(
    scratch: Scratch, segment: SegmentArrays, number: int, terms: int, with_priors: bool, best: TopDocs
) -> int:
    """Returns how many pages left the set."""
    pages, max_score, to_beat, met = pages_in(scratch, 0), max_score_from(scratch, 0), best.scores[0], 0
    for i in range(scratch.sizes[0]):
        page = scratch.members[i] + 0
        score = scratch.scores[page] * (segment.priors[page] if with_priors else 1.0)
        if score + max_score >= to_beat and holds(pages, page):
            exclude(pages, page)
            score = completed(scratch, segment, 0, terms, page, score, to_beat)
            offer(best, score, segment.keys[page], number << PAGE_BITS | page)
            to_beat, met = best.scores[0], met + 1
    return met


@routine
def _offer_term(
    scratch: Scratch, segment: SegmentArrays, number: int, term: int, terms: int, best: TopDocs
) -> int:
    """Returns how many pages left the set."""
    postings, pages, met = segment.pages, pages_in(scratch, 0), 0
    (first, end), scoring = deferred_term(scratch, segment, term)
    lengths, later = scoring.lengths, max_score_from(scratch, term + 1)
    least, per_word = least_count(scoring, best.scores[0] - later)
    for posting in range(first, end):
        page, count = postings.pages[posting] + 0, postings.counts[posting]
        if holds(pages, page) & ((count >= least + per_word * lengths[page]) | (count == LARGE)):
            if not admits(scoring, page):
                continue
            exclude(pages, page)
            met += 1
            score = score_of(scoring, page, count_at(postings, posting))
            score = completed(scratch, segment, term + 1, terms, page, score, best.scores[0])
            if score >= best.scores[0]:
                offer(best, score, segment.keys[page], number << PAGE_BITS | page)
                least, per_word = least_count(scoring, best.scores[0] - later)
    return met
