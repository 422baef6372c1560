"""A segment as searches see it: without deleted, banned, expired and forbidden pages, and with priors."""

import math
import re
import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from search.analysis.stemming import STEMMERS
from search.analysis.tokens import utf8
from search.document import iso_date
from search.executor.bitset import set_of
from search.executor.lookups import SegmentArrays
from search.index.arrayfile import Array
from search.index.commit import SegmentCommit
from search.index.fields import ADULT, DATE, EXPIRY, FIELD_COUNT, NO_VALUE
from search.index.reading import page_stemmers
from search.index.segment import Segment
from search.moderation.bans import clues_to
from search.moderation.curation import Curation
from search.ranking.priors import priors
from search.shards.site_rules import forbidden_pages, site_boosts

_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799  # of the years 1 to 9999
_USUAL_PERCENT = 98
_MAX_CLUES = 100  # searching the URLs for more substrings is slower than testing each URL

_banned: WeakKeyDictionary[Segment, tuple[tuple[str, ...], Array]] = WeakKeyDictionary()


class SegmentReader:
    def __init__(self, committed: SegmentCommit, curation: Curation, boosted: Array, shadowed: Array) -> None:
        """`boosted` has the keys of `curation.click_boosts`, and `shadowed` those of pages to leave out."""
        self.committed = committed
        segment = self.segment = committed.segment
        self.pages = segment.kernel_postings
        expiry = segment.numbers[EXPIRY]
        expires_later = expiry > time.time()
        self.next_expiry = int(expiry[expires_later].min()) if expires_later.any() else math.inf
        self.live: Array = committed.live() & ~_banned_pages(segment, curation)
        self.live &= expires_later | (expiry == NO_VALUE)
        forbidden, unmarked = forbidden_pages(segment, curation)
        self.has_forbidden_links = bool((unmarked & self.live).any())  # link analysis took them for public
        self.live &= ~forbidden
        clicks = np.zeros(segment.page_count)
        if len(shadowed):
            self.live[segment.pages_with(shadowed)] = False
        if len(boosted):
            for page in segment.pages_with(boosted).tolist():
                clicks[page] = min(max(curation.click_boosts.get(segment.doc_meta(page)[0], 0), 0), 1)
        self.adult: Array = segment.numbers[ADULT] != 0
        self._stemmers = page_stemmers(self.pages)
        self._dates = segment.numbers[DATE].data
        self._clicks, self._site_boosts = clicks, site_boosts(segment, curation)

    def arrays(self, uses_links: bool) -> SegmentArrays:
        factors = priors(self.committed, self._clicks, self._site_boosts, uses_links)
        usual = len(factors) * _USUAL_PERCENT // 100
        usual_prior = np.partition(factors, usual)[usual : usual + 1].copy()
        return SegmentArrays(
            pages=self.pages,
            links=self.committed.links.kernel_postings,
            keys=self.segment.columns.keys.data,
            columns=self.segment.kernel_columns,
            priors=factors.data,
            usual_prior=usual_prior.data,
            high_prior_docs=set_of(factors > usual_prior),
            stemmers=self._stemmers.data,
            deleted_docs=set_of(~self.live),
            deleted_pages=np.flatnonzero(~self.live).astype("H").data,
            adult=set_of(self.adult),
        )

    def shown(self, safe: bool) -> Array:
        return self.live & ~self.adult if safe else self.live

    def date(self, page: int) -> str | None:
        seconds = self._dates[page]
        return iso_date(seconds) if _FIRST_SECOND <= seconds <= _LAST_SECOND else None

    @cached_property
    def dated(self) -> Array:
        """A mask of the pages that have a date."""
        mask: Array = self.segment.numbers[DATE] != NO_VALUE
        return mask

    @cached_property
    def field_lengths(self) -> Array:
        lengths = self.segment.postings.lengths | self.committed.links.postings.lengths  # no field is in both
        totals: Array = lengths.reshape(FIELD_COUNT, -1).sum(axis=1, where=self.live)
        return totals

    @property
    def longest_field(self) -> int:
        return int(max(self.segment.postings.lengths.max(), self.committed.links.postings.lengths.max()))

    @property
    def stemmers(self) -> Iterable[str]:
        return [STEMMERS[number] for number in np.flatnonzero(np.bincount(self._stemmers[self.live]))]


def _banned_pages(segment: Segment, curation: Curation) -> Array:
    """A mask of the banned pages. It is cached, since every commit of a running crawl asks again."""
    if not curation.bans:
        return np.zeros(segment.page_count, bool)
    if segment not in _banned or _banned[segment][0] != curation.bans:
        banned = np.zeros(segment.page_count, bool)
        for page in _suspects(segment, curation.bans):
            banned[page] = curation.is_banned(segment.doc_meta(page)[0])
        _banned[segment] = curation.bans, banned
    return _banned[segment][1]


def _suspects(segment: Segment, bans: Sequence[str]) -> Iterable[int]:
    """The pages that may be banned, found by searching the stored URLs for substrings."""
    if len(clues := clues_to(bans)) > _MAX_CLUES or "" in clues:
        return range(segment.page_count)
    doc_meta, starts = segment.columns.doc_meta.data, segment.columns.doc_meta_starts
    places = [found.start() for clue in clues for found in re.finditer(re.escape(utf8(clue)), doc_meta)]
    return set((np.searchsorted(starts, places, "right") - 1).tolist())
