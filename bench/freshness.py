"""How long a change stays unseen: `python -m bench freshness [--days N] [--pages N] [SITE ...]`.

A simulated site and clock drive the product's own change log, planner and schedule, on a real store. The
crawler sends one request a second, and its refresh period is a day. It is compared with a daily sweep of the
same changes. A change is seen when its page is next fetched; one that is unseen at the end is waited for.
"""

import argparse
import random
import tempfile
from bisect import bisect_right
from collections import deque
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from bench.tables import print_head, print_row
from tse_spider.freshness.change_log import ChangeLog
from tse_spider.freshness.planner import Planner
from tse_spider.freshness.schedule import SiteState
from tse_spider.frontier.listener import Validators
from tse_spider.items import PageItem
from tse_spider.protocols.sitemaps import Sitemap
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse
from tse_spider.store.visit import Role, State, Visit

DAY = 86_400
START = 1_800_000_000
SEED = 1
ORIGIN = "https://site.example/"
CHANGES_A_DAY = 0.03  # for each page; the page of rank k gets a share of 1/k
NEW_PAGES_A_DAY = 0.001
FEED_ENTRIES = 20


class Habits(NamedTuple):
    description: str
    silent_pages: float = 0  # the share whose lastmod never changes
    false_dates: float = 0  # for each real change, how many times a lastmod changes for nothing
    is_rebuilt: bool = False  # every change dates every page anew
    has_sitemap: bool = True
    has_feed: bool = False


SITES = {
    "honest": Habits("A true sitemap"),
    "lying": Habits("A sitemap that misses 1 page in 20, with as many false dates as true", 0.05, 1),
    "feed": Habits("A feed of changes, and no sitemap", has_sitemap=False, has_feed=True),
    "rebuilt": Habits("A sitemap that dates all pages anew at each change", is_rebuilt=True),
    "mute": Habits("No sitemap and no feed", has_sitemap=False),
}


class Listing(Sitemap):
    """A sitemap or feed that is already parsed."""

    def __init__(self, dates: dict[str, str]) -> None:
        super().__init__(list(dates))
        self._dates = dates

    def dates(self, url: str) -> dict[str, str]:
        return self._dates


class Site:
    """Changes begin on the second day, when the first sweep is over."""

    def __init__(self, habits: Habits, pages: int, days: int) -> None:
        chance, self.habits = random.Random(1), habits
        self.urls = [f"{ORIGIN}{number}" for number in range(pages)]
        by_rank, weights = (
            chance.sample(self.urls, pages),
            list(accumulate(1 / k for k in range(1, pages + 1))),
        )
        silent = set(
            by_rank[round(0.5 / habits.silent_pages) :: round(1 / habits.silent_pages)]
            if habits.silent_pages
            else ()
        )
        count = round(CHANGES_A_DAY * pages * days)
        changed = chance.choices(by_rank, cum_weights=weights, k=count)
        changed += [f"{ORIGIN}new{number}" for number in range(round(NEW_PAGES_A_DAY * pages * days))]
        self.changes = sorted((START + DAY * chance.uniform(1, 1 + days), url) for url in changed)
        false = [
            (START + DAY * chance.uniform(1, 1 + days), url)
            for url in chance.choices(self.urls, k=round(count * habits.false_dates))
        ]
        self._announcements = deque(sorted([each for each in self.changes if each[1] not in silent] + false))
        self._dates = dict.fromkeys(self.urls, "")
        self._recent: deque[tuple[str, str]] = deque(maxlen=FEED_ENTRIES)
        self.version = 0
        self.end = START + DAY * (1 + days)

    def advance(self, now: float) -> None:
        while self._announcements and self._announcements[0][0] <= now:
            when, url = self._announcements.popleft()
            self._dates[url] = str(when)
            self._recent.append((url, str(when)))
            self.version += 1

    def pages(self) -> list[str]:
        return list(self._dates)

    def listing(self) -> Listing:
        if self.habits.has_feed:
            return Listing(dict(self._recent))
        return Listing(
            dict.fromkeys(self._dates, str(self.version)) if self.habits.is_rebuilt else self._dates
        )


class Crawler:
    """A sweep and a watch take turns, as they do in a host's queue."""

    def __init__(self, site: Site, store: Store, *, watches: bool) -> None:
        self.now, self.requests = float(START), 0
        self.fetches: dict[str, list[float]] = {}
        self._site, self._store, self._watches = site, store, watches
        self._change_times: dict[str, list[float]] = {}
        for when, url in site.changes:
            self._change_times.setdefault(url, []).append(when)
        self._logs = {
            is_sweep: ChangeLog(store, DAY, lambda _: True, is_sweep=is_sweep, clock=lambda: self.now)
            for is_sweep in (True, False)
        }
        self._planner, self._state = Planner(store, DAY, delay=1), SiteState(self.now, DAY)
        has_source = site.habits.has_sitemap or site.habits.has_feed
        self._sources = [self._visit(f"{ORIGIN}source.xml", Role.SITEMAP)] * has_source

    def _visit(self, url: str, role: Role = Role.PAGE) -> Visit:
        return Visit(self._store.urls.ids[url], url, SEED, 1, role)

    def run(self, until: float) -> None:
        sweep: deque[Visit] = deque()
        watch: deque[Visit] = deque()
        began = next_plan = 0.0
        while self.now < until:
            self._site.advance(self.now)
            if not sweep and self._state.is_due(self.now):
                began, sources = self.now, self._sources * self._site.habits.has_sitemap
                sweep.extend([*sources, *map(self._visit, self._site.pages())])
            if self._watches and not watch and self.now >= next_plan:
                watch.extend(candidate.visit for candidate in self._planner.plan(self.now))
                next_plan = self.now + (0 if watch else self._planner.interval)
            if not (sweep or watch):
                self.now = min(next_plan if self._watches else until, self._state.next_sweep)
                continue
            if watch:
                self._fetch(watch.popleft(), is_sweep=False)
                self._planner.spend(1)
            if sweep:
                self._fetch(sweep.popleft(), is_sweep=True)
                if not sweep:
                    self._end_sweep(began)

    def _end_sweep(self, began: float) -> None:
        self._state.sweep_succeeded(began, self.now)
        if not self._watches:
            self._state.next_sweep = began + DAY
        self._planner.seeds, self._planner.pages = [SEED], len(self.fetches)
        self._logs[False].set_sources(self._visit(self._site.urls[0]), self._sources)

    def _fetch(self, visit: Visit, *, is_sweep: bool) -> None:
        log = self._logs[is_sweep]
        if visit.role == Role.SITEMAP:
            current = Validators(str(self._site.version))
            if self._watches and log.validators(visit) != current:
                log.sitemap_read(visit, self._site.listing(), current)
        else:
            earlier, times = self.fetches.setdefault(visit.url, []), self._change_times.get(visit.url, [])
            if not earlier:  # the planner looks only for stored pages that are overdue
                self._store.pages.save(PageItem(visit.url), RawResponse(b""))
            elif bisect_right(times, self.now) > bisect_right(times, earlier[-1]):
                log.page_changed(visit)
            earlier.append(self.now)
        if self._watches:
            log.visit_ended(visit, State.LINKING)
        self.now += 1
        self.requests += START + DAY <= self.now < self._site.end


class Outcome(NamedTuple):
    delays: list[float]
    requests: int  # in the days that have changes
    longest_gap: float  # between two fetches of a page


def simulate(habits: Habits, pages: int, days: int, *, watches: bool) -> Outcome:
    site = Site(habits, pages, days)
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(Path(folder), create=True) as store,
        store.transaction(),
    ):
        crawler = Crawler(site, store, watches=watches)
        crawler.run(site.end + 1.5 * DAY)
    fetches = crawler.fetches
    delays = [fetches[url][bisect_right(fetches[url], when - 1e-9)] - when for when, url in site.changes]
    gap = max(b - a for times in fetches.values() for a, b in pairwise(times))
    return Outcome(delays, crawler.requests, gap)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("sites", nargs="*", default=list(SITES))
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--pages", type=int, default=10_000)
    arguments = parser.parse_args()
    print_head(
        "Site",
        "Daily sweep, mean",
        "`tse run`, mean",
        "Median",
        "Times shorter",
        "More requests",
        "Longest unchecked",
    )
    for habits in map(SITES.__getitem__, arguments.sites):
        daily, run = (
            simulate(habits, arguments.pages, arguments.days, watches=each) for each in (False, True)
        )
        print_row(
            habits.description,
            *(
                f"{seconds / 60:.1f} min"
                for seconds in (fmean(daily.delays), fmean(run.delays), median(run.delays))
            ),
            f"{fmean(daily.delays) / fmean(run.delays):.1f}",
            f"{run.requests / daily.requests - 1:.1%}",
            f"{run.longest_gap / 3600:.2f} h",
        )
