"""Begins a site's watches when its planner finds URLs that are worth a request."""

from math import inf

from tse_spider.freshness.planner import Planner
from tse_spider.freshness.schedule import retry_delay
from tse_spider.freshness.sources import sources_of
from tse_spider.freshness.watch import Watch, WatchOutcome
from tse_spider.options import CrawlOptions
from tse_spider.protocols.file_urls import is_file_url
from tse_spider.store import Store
from tse_spider.store.reports import pages_by_pass

LEAST_REFRESH = 30  # seconds; with a shorter period, sweeps alone keep a site fresh


def is_worth_watching(seeds: list[str], refresh: float) -> bool:
    return refresh >= LEAST_REFRESH and not is_file_url(seeds[0])


class Watcher:
    """Call its methods inside a transaction of the store."""

    def __init__(self, store: Store, options: CrawlOptions, refresh: float) -> None:
        self._store = store
        self._options = options
        self._refresh = refresh
        self._planner = Planner(store, refresh, options.delay)
        self._pause = (0.0, 0.0)  # from when, and until when
        self._outages = 0  # in a row

    def forget_sources(self) -> None:
        """Call it after a sweep, which may have found other sitemaps and feeds."""
        self._planner.seeds = []

    def next_watch(self, pass_id: int, now: float) -> Watch | None:
        if self._pause[0] <= now < self._pause[1] or not pass_id:
            return None
        self._pause = (now, now + self._planner.interval)
        planner = self._planner
        if not planner.seeds:
            self._find_sources(pass_id)
        if not (planner.pages and (candidates := planner.plan(now))):
            return None
        watch = Watch(self._store, pass_id, self._options, self._refresh)
        watch.take(candidates, (self._options.max_pages or inf) - planner.pages)
        return watch if watch.queue.lengths else None

    def _find_sources(self, pass_id: int) -> None:
        self._planner.pages = pages_by_pass(self._store).get(pass_id, 0)
        watch = Watch(self._store, pass_id, self._options, self._refresh)
        self._planner.seeds = list(watch.url_filter.seeds)
        for seed in self._planner.seeds if self._planner.pages else ():
            start, sources = sources_of(self._store, watch.url_filter, seed)
            watch.listener.set_sources(start, sources if self._options.depth != 0 else [])

    def finish(self, watch: Watch, now: float, *, may_lose: bool) -> WatchOutcome:
        """The next watch may begin at once, to fetch what this one has heard of."""
        outcome = watch.finish(may_lose=may_lose)
        self._planner.spend(watch.fetched)
        self._planner.pages += watch.counts["added"]
        self._outages = self._outages + 1 if outcome is WatchOutcome.DOWN else 0
        self._pause = (now, now + (retry_delay(self._outages) if self._outages else 0))
        return outcome
