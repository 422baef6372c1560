"""A run that outlives its passes. It takes on sweeps as they fall due, and watches the sites between them.

All sites share the store's one writer, and each pass ends on its own. So a slow site holds up no other.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

from search.errors import TseError
from tse_spider.crawl.config import CrawlConfig
from tse_spider.crawl.reparse import queue_outdated
from tse_spider.crawl.run import Run
from tse_spider.crawl.seed_groups import SeedGroup
from tse_spider.crawl.site_specs import SiteSpec
from tse_spider.fetcher.site import FAILURES_TO_PROBE, Site, SiteOutcomes
from tse_spider.freshness.change_log import ChangeLog
from tse_spider.freshness.watch import Watch, WatchOutcome
from tse_spider.freshness.watcher import Watcher, is_worth_watching
from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.passes import close_pass
from tse_spider.frontier.refresh_guard import guard_refresh
from tse_spider.protocols.urls import origin
from tse_spider.service.messages import (
    CrawlPlan,
    Job,
    Progress,
    SiteHealth,
    SiteReport,
    SweepEnd,
    WatchEnd,
)
from tse_spider.service.sweeps import changes_in, group_of, page_totals, pass_of, sweep_end
from tse_spider.store.curation import mark_private_sites
from tse_spider.store.garbage import collect_garbage, delete_old_history
from tse_spider.store.history import LOGIN_FAILED, Pass
from tse_spider.store.passes import discard_watch, set_status

NOT_ANSWERING = "request after request has failed"


@dataclass
class SiteWork:
    spec: SiteSpec
    job: Job | None = None  # waits for a watch to end
    group: SeedGroup | None = None
    pass_id: int = 0
    sweep: Frontier | None = None
    watcher: Watcher | None = None
    watch: Watch | None = None
    may_lose: bool = True  # no sweep has held back a loss
    last_reports: tuple[SiteReport, ...] = ()


class ServiceRun(Run):
    stays_open = True
    frontiers: list[Frontier]

    def __init__(
        self, config: CrawlConfig, plan: CrawlPlan, jobs: list[Job], stop: Callable[[], None]
    ) -> None:
        self.reports: list[SiteReport] = []  # to send once they are committed
        self.has_changed = False  # since the link signals were last asked for
        self._work = {spec.name: SiteWork(spec) for spec in plan.sites}
        self._reparsed_passes: set[int] = set()
        for job in jobs:
            self.add_job(job)
        super().__init__(config, [], stop)

    def _chosen(self, config: CrawlConfig, groups: list[SeedGroup], passes: list[Pass]) -> list[SeedGroup]:
        return []

    def _passes_to_reparse(self) -> set[int]:
        return self._reparsed_passes

    def _begin(self, groups: list[SeedGroup], began: float) -> list[object]:
        services, passes = super()._begin(groups, began), self.store.history.passes()
        self._last_change = self.store.pages.last_change()
        for work in self._work.values():
            if past := pass_of(work.spec, passes):
                work.pass_id, work.may_lose = past.id, not past.withheld
            if work.job:
                self._begin_sweep(work, work.job)
            elif past and not past.login_failed and self._load_group(work, passes) and work.group:
                self._sessions.add(past.id, work.group.seeds, work.group.credentials)
            self._reparsed_passes.add(work.pass_id)
        self.reports += page_totals(self.store, [work.spec for work in self._work.values()])
        return services

    def add_job(self, job: Job) -> None:
        self._work[job.site].job = job

    def advance(self) -> None:
        """End the sweeps and watches that have nothing left to fetch, and begin those that are due."""
        with self.commits.atomic():
            for work in self._work.values():
                self._report_progress(work)
                if work.watch and self._is_done(work.watch, work.watch.queue_controls):
                    self._end_watch(work, work.watch)
                if work.sweep and not work.watch and self._is_done(work.sweep, work.sweep.add_known_pages):
                    self._end_sweep(work, work.sweep)
                if work.job and not (work.sweep or work.watch):
                    self._begin_sweep(work, work.job)
                if work.watcher and not work.watch:
                    self._begin_watch(work, work.watcher)

    def _is_done(self, frontier: Frontier, add_more: Callable[[], object]) -> bool:
        if not (frontier.in_flight or frontier.queue.lengths) and frontier.room > 0:
            add_more()
            self.dispatcher.schedule_sites(frontier)
        return not frontier.in_flight and (not frontier.queue.lengths or frontier.room <= 0)

    def _load_group(self, work: SiteWork, passes: list[Pass]) -> bool:
        try:
            work.group = group = group_of(work.spec, self.config, passes)
        except TseError as error:
            work.group = work.watcher = None
            self.reports.append((SweepEnd if work.job else SiteHealth)(work.spec.name, problem=str(error)))
            return False
        self.dispatcher.add_seed_hosts([*group.seeds, *filter(None, [group.options.login])])
        if work.watcher is None and is_worth_watching(group.seeds, work.spec.refresh):
            work.watcher = Watcher(self.store, group.options, work.spec.refresh)
        return True

    def _begin_sweep(self, work: SiteWork, job: Job) -> None:
        passes = self.store.history.passes()
        is_loaded, work.job = self._load_group(work, passes), None
        if not (is_loaded and work.group):
            return
        group = work.group._replace(confirms_removals=job.confirms_removals or work.group.confirms_removals)
        for site in self._sites_of(work):
            self.dispatcher.drop_site(site)
        self._sessions.remove(work.pass_id)
        queue_outdated(self.store, [group], passes)
        (sweep,) = self._open_passes([group], passes)
        sweep.listener = ChangeLog(self.store, work.spec.refresh, sweep.url_filter.scope.holds, is_sweep=True)
        work.sweep, work.pass_id = sweep, sweep.id
        mark_private_sites(self.store)
        self.store.history.add_to_run(self._id, [sweep.id])
        delete_old_history(self.store)
        self.frontiers.append(sweep)
        self._admit(sweep, group)

    def _end_sweep(self, work: SiteWork, sweep: Frontier) -> None:
        self.frontiers.remove(sweep)
        work.sweep = None
        guard_refresh(self.store, sweep, confirmed=sweep.confirms_removals)
        mark_private_sites(self.store)
        dead, troubles, _ = SiteOutcomes.of(self._sites_of(work))
        close_pass(self.store, sweep, is_over=True, is_stranded=sweep.url_filter.has_every_seed_on(dead))
        past = next(each for each in self.store.history.passes() if each.id == sweep.id)
        work.may_lose = not past.withheld
        if past.login_failed:  # more tries with a wrong password could lock the account
            work.watcher = None
        elif work.watcher:
            work.watcher.forget_sources()
        self.reports += [
            *page_totals(self.store, [work.spec]),
            sweep_end(self.store, work.spec, past, troubles),
        ]
        work.last_reports = ()
        last_change, self._last_change = self._last_change, self.store.pages.last_change()
        self.has_changed |= last_change != self._last_change

    def _begin_watch(self, work: SiteWork, watcher: Watcher) -> None:
        sweep_is_ending = work.sweep and (not work.sweep.queue.lengths or work.sweep.room <= 0)
        if work.job or sweep_is_ending:  # a sweep begins and ends only between watches
            return
        if watch := watcher.next_watch(work.pass_id, time.time()):
            for site in self._sites_of(work):
                if site.given_up and not work.sweep:
                    self.dispatcher.drop_site(site)
            work.watch, watch.full = watch, bool(work.group and work.group.full)
            self._sessions.share(work.pass_id, watch.id)
            self.frontiers.append(watch)
            self.dispatcher.schedule_sites(watch)

    def _end_watch(self, work: SiteWork, watch: Watch) -> None:
        assert work.watcher
        self.frontiers.remove(watch)
        self._sessions.unshare(watch.id)
        work.watch, name, problem = None, work.spec.name, ""
        outcome = work.watcher.finish(watch, time.time(), may_lose=work.may_lose)
        if watch.counts["login_failed"]:
            work.watcher, problem, outcome = None, LOGIN_FAILED, WatchOutcome.NEEDS_SWEEP
        elif outcome is WatchOutcome.DOWN:
            problem = next(iter(SiteOutcomes.of(self._sites_of(work)).troubles.values()), NOT_ANSWERING)
        if watch.counts["added"] or watch.counts["removed"]:
            self.reports += page_totals(self.store, [work.spec])
        self.reports.append(
            WatchEnd(name, problem, changes_in(watch.counts), outcome is WatchOutcome.NEEDS_SWEEP)
        )
        work.last_reports = ()

    def _sites_of(self, work: SiteWork) -> list[Site]:
        origins = set(map(origin, work.spec.seeds))
        sites = self.dispatcher.sites.values()
        return [site for site in sites if site.pass_id == work.pass_id or site.origin in origins]

    def _report_progress(self, work: SiteWork) -> None:
        """An outage is reported at once, long before the site is given up."""
        if not (work.sweep or work.watch):
            return
        name, reports = work.spec.name, list[SiteReport]()
        if work.sweep:
            reports.append(Progress(name, work.sweep.stored, work.sweep.queue.lengths.total()))
        if site := next((each for each in self._sites_of(work) if each.origin == origin(name)), None):
            if site.failures > FAILURES_TO_PROBE:
                reports.append(SiteHealth(name, NOT_ANSWERING))
            elif work.sweep and site.last_good and not (site.failures or site.given_up):
                reports.append(SiteHealth(name, ""))
        self.reports += [report for report in reports if report not in work.last_reports]
        work.last_reports = tuple(reports)

    def _close_passes(self) -> None:
        for work in self._work.values():
            if work.watch:
                discard_watch(self.store, work.pass_id)
            if work.sweep:
                set_status(self.store, work.pass_id, "stopped")
        collect_garbage(self.store)
