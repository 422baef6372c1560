"""A segment as searches see it: without deleted and banned pages, and with priors."""

from array import array
from collections.abc import Iterable
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from search.curation import Curation
from search.executor.collecting import PageFacts
from search.executor.lookups import GONE, HIDDEN, VISIBLE
from search.index.arrayfile import Array
from search.index.commit import Part
from search.index.fields import FIELD_COUNT
from search.index.locations import page_key
from search.index.reading import facet_counts
from search.index.segment import ADULT, Segment
from search.ranking.priors import priors
from search.text.stemming import stemmer_for

_banned: WeakKeyDictionary[Segment, tuple[tuple[str, ...], Array]] = WeakKeyDictionary()


def keys_of(urls: Iterable[str]) -> Array:
    return np.fromiter(map(page_key, urls), "q")


class View:
    def __init__(self, part: Part, curation: Curation, boosted: Array, shadowed: Array) -> None:
        """`boosted` has the keys of `curation.click_boosts`; `shadowed`, of pages left to another shard."""
        self.part = part
        segment = self.segment = part.segment
        self.pages = segment.kernel_postings
        self.links = part.links.kernel_postings
        self.live = part.live() & ~_banned_pages(segment, curation)
        clicks = np.zeros(segment.page_count)
        if len(shadowed):
            self.live[segment.pages_with(shadowed)] = False
        if len(boosted):
            for page in segment.pages_with(boosted).tolist():
                clicks[page] = min(max(curation.click_boosts.get(segment.label(page)[0], 0), 0), 1)
        adult = np.where(segment.columns.flags & ADULT, HIDDEN, VISIBLE)
        self.states = np.where(self.live, adult, GONE).astype("B")
        self.priors = priors(part, clicks)
        self.facts = PageFacts(
            segment.columns.keys.data, self.states.data, self.priors.data, array("B", [self.states.max()])
        )
        self.states_if_any_gone = self.states[: 0 if self.live.all() else None].data

    def hide(self, page: int) -> None:
        self.states[page] = HIDDEN
        self.facts.worst_state[0] = max(self.facts.worst_state[0], HIDDEN)

    def shown(self, safe: bool) -> Array:
        return np.asarray(self.states == VISIBLE) if safe else self.live

    @cached_property
    def field_lengths(self) -> Array:
        lengths = self.segment.postings.lengths + self.part.links.postings.lengths
        totals: Array = lengths.reshape(FIELD_COUNT, -1).sum(axis=1, where=self.live)
        return totals

    @property
    def longest_field(self) -> int:
        return int(max(self.segment.postings.lengths.max(), self.part.links.postings.lengths.max()))

    @property
    def stemmers(self) -> Iterable[str]:
        return map(stemmer_for, facet_counts(self.pages, "stemmer", self.live))  # only ones that exist


def _banned_pages(segment: Segment, curation: Curation) -> Array:
    """Remembered for each segment, since every commit of a running crawl would ask again."""
    if not curation.bans:
        return np.zeros(segment.page_count, bool)
    if segment not in _banned or _banned[segment][0] != curation.bans:
        urls = (segment.label(page)[0] for page in range(segment.page_count))
        _banned[segment] = curation.bans, np.fromiter(map(curation.is_banned, urls), bool)
    return _banned[segment][1]
