"""Learns from each fetch how often a URL changes, and from sitemaps and feeds which URLs have changed."""

import math
import time
from array import array
from collections.abc import Callable

from xxhash import xxh32_intdigest

from tse_spider.frontier.listener import FetchListener, Validators
from tse_spider.protocols.sitemaps import Sitemap
from tse_spider.store import Store
from tse_spider.store.visit import Role, State, Visit
from tse_spider.store.watched import Listing

# Rates are in changes for each refresh period, so that one policy fits any period.
SOURCE_RATE = 1440  # assumed of a sitemap or a feed, since each tells of many pages
SEED_RATE = 48  # assumed of a seed's page, which often links to new ones
MOST_RATE = 48  # a page that differs at every fetch must not take all the requests
MEMORY = 7  # refresh periods, after which a change counts for 1/e
CREDIBLE_CHANGES = 10  # at once; a generator that dates every page anew says little about each


class ChangeLog(FetchListener):
    """Call its methods inside a transaction of the store."""

    def __init__(
        self,
        store: Store,
        refresh: float,
        in_scope: Callable[[str], bool],
        *,
        is_sweep: bool,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._store = store
        self._refresh = refresh
        self._in_scope = in_scope
        self._is_sweep = is_sweep
        self._clock = clock
        self._changed: int | None = None

    def page_changed(self, visit: Visit) -> None:
        self._changed = visit.id

    def visit_ended(self, visit: Visit, state: State) -> None:
        """After a failure the URL keeps its hint, since it has not been checked."""
        has_changed, self._changed = self._changed == visit.id, None
        if state == State.POSTPONED:
            return
        record, now, memory = self._store.watched.record(visit), self._clock(), MEMORY * self._refresh
        rate = record.rate * math.exp(-max(now - record.checked, 0) / memory)
        rate = min(rate + has_changed * (1 - record.hint) / memory, MOST_RATE / self._refresh)
        self._store.watched.set_checked(visit, now, rate if rate > 0.25 / memory else 0)

    def validators(self, visit: Visit) -> Validators | None:
        """A sweep reads each sitemap in full."""
        if self._is_sweep or visit.role == Role.PAGE or not (listing := self._store.watched.listing(visit)):
            return None
        return Validators(listing.etag, listing.last_modified)

    def sitemap_read(self, visit: Visit, sitemap: Sitemap, validators: Validators) -> None:
        """Hint at each entry that is new, gone, or dated differently. Dates are compared only as text."""
        urls, watched = self._store.urls, self._store.watched
        dates, earlier = sitemap.dates(visit.url), watched.listing(visit)
        listed = sitemap.sitemaps or list(filter(self._in_scope, sitemap.pages))
        entries = {urls.ids[url] << 32 | xxh32_intdigest(dates.get(url, "").encode()) for url in listed}
        watched.set_listing(visit, Listing(array("Q", sorted(entries)).tobytes(), *validators))
        role, depth = (Role.SITEMAP, visit.depth) if sitemap.sitemaps else (Role.PAGE, visit.depth + 1)
        if undated := [url for url in sitemap.sitemaps if not dates.get(url)]:  # so they must be polled
            children = (Visit(urls.ids[url], url, visit.seed, depth, role) for url in undated)
            watched.add(children, visit.id, 0, SOURCE_RATE / len(undated) / self._refresh)
        if earlier or not self._is_sweep:  # a sweep is about to fetch them all
            changed = {
                entry >> 32 for entry in entries ^ set(array("Q", earlier.entries if earlier else b""))
            }
            self.hint([Visit(url_id, "", visit.seed, depth, role) for url_id in changed], visit.id)

    def hint(self, visits: list[Visit], referrer: int) -> None:
        """These URLs were announced together."""
        if visits:
            self._store.watched.add(visits, referrer, min(1, CREDIBLE_CHANGES / len(visits)))

    def set_sources(self, seed: Visit, sources: list[Visit]) -> None:
        """Poll the seed, and these sitemaps and feeds."""
        watched, is_source = self._store.watched, self._store.watched.listing(seed) is not None
        watched.clear_least_rates(seed.seed, [each.id for each in (seed, *sources)])
        watched.add([seed], None, 0, (SOURCE_RATE if is_source else SEED_RATE) / self._refresh)
        watched.add(sources, None, 0, SOURCE_RATE / self._refresh)
