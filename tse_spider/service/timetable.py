"""Which sites to sweep now. It keeps each site's state up to date with the crawl process's reports."""

import time

from xxhash import xxh3_64_hexdigest

from search.common.terminal import say
from search.common.wording import counted
from tse_spider.crawl.site_specs import SiteSpec
from tse_spider.freshness.schedule import ServiceState, SiteState
from tse_spider.protocols.file_urls import is_file_url
from tse_spider.service.messages import (
    Job,
    PageTotal,
    Progress,
    SiteHealth,
    SiteReport,
    SweepEnd,
    WatchEnd,
)
from tse_spider.store.history import LOGIN_FAILED

_SECRET_SETTINGS = ("HEADERS", "LOGIN_FIELDS", "PASS")


class Timetable:
    def __init__(self, state: ServiceState) -> None:
        self._state = state
        self._specs: dict[str, SiteSpec] = {}
        self._requested: dict[str, Job] = {}  # by the owner, until its sweep begins
        self._running: dict[str, Job] = {}
        self._turns: dict[str, float] = {}  # when each site last had one
        self._is_announced = False
        self.interrupt()

    def set_sites(self, specs: list[SiteSpec]) -> None:
        """A new site is due at once, and so is one whose options have changed."""
        now, sites = time.time(), {}
        for spec in specs:
            site = sites[spec.name] = self._state.sites.get(spec.name) or SiteState(now, spec.refresh)
            if (
                site.digest != (digest := _digest(spec))
                or self._specs.get(spec.name, spec).settings != spec.settings
            ):
                site.digest, site.next_sweep = digest, 0
            if site.refresh != spec.refresh:
                site.set_refresh(spec.refresh)
        self._state.sites, self._specs = sites, {spec.name: spec for spec in specs}

    def request(self, job: Job) -> None:
        """A sweep that is running is all that "refresh now" asks for."""
        if (site := self._state.sites.get(job.site)) and (job.confirms_removals or not site.is_sweeping):
            self._requested[job.site] = max(job, self._requested.get(job.site, job))
            site.next_sweep = 0

    def _due(self) -> list[str]:
        now, sites = time.time(), self._state.sites.items()
        return [name for name, s in sites if not s.is_sweeping and (s.is_due(now) or name in self._requested)]

    def start_due(self) -> list[Job]:
        return list(map(self._start, self._due()))

    def start_turn(self) -> list[Job]:
        """The site that has waited longest, with the others that, like it, have much or little to fetch."""
        sites, self._is_announced = self._state.sites, False
        due = sorted(self._due(), key=lambda name: self._turns.get(name, 0))
        alike = [name for name in due if bool(sites[name].queued) == bool(sites[due[0]].queued)]
        self._turns.update(dict.fromkeys(alike, time.monotonic()))
        return list(map(self._start, alike))

    def announce(self) -> list[Job]:
        """Once in a turn, a site that waits for the next."""
        waiting = [] if self._is_announced else self._due()[:1]
        self._is_announced |= bool(waiting)
        return list(map(Job, waiting))

    def _start(self, name: str) -> Job:
        self._state.sites[name].is_sweeping = True
        job = self._running[name] = self._requested.pop(name, Job(name))
        return job

    def interrupt(self) -> None:
        """The crawl process has ended. Its unfinished sweeps stay due, and the next one resumes them."""
        for site in self._state.sites.values():
            if site.is_sweeping:
                site.is_sweeping, site.next_sweep = False, 0
        self._requested = self._running | self._requested
        self._running = {}

    def apply(self, report: SiteReport) -> None:
        name, now = str(report[0]), time.time()
        site = self._state.sites[name]
        match report:
            case PageTotal():
                site.pages, site.has_login = report.pages, report.has_login
            case Progress():
                site.fetched, site.queued = report.fetched, report.queued
                site.pages = max(site.pages, report.fetched)
            case SiteHealth() if bool(report.problem) != bool(site.problem):
                self._set_problem(name, report.problem)
                site.record(now)
            case WatchEnd():
                site.watched = now
                # After a sweep has failed, only a sweep shows that all is well.
                if not site.failures_in_a_row:
                    self.apply(SiteHealth(name, report.problem))
                if report.changes:
                    say(f"{name}: {report.changes}")
                    site.record(now)
                if report.needs_sweep:
                    site.ask_for_sweep(now)
            case SweepEnd():
                self._end_sweep(site, report, now)

    def _end_sweep(self, site: SiteState, report: SweepEnd, now: float) -> None:
        name = report.site
        del self._running[name]
        if report.changes:
            say(f"{name}: {report.changes}")
        if report.held and not site.held:
            say(f"tse: {name}: the loss of {counted(report.held, 'page')} is held back; see /status")
        site.is_sweeping, site.fetched, site.queued = False, 0, 0
        site.failed, site.held = report.failed, report.held
        self._set_problem(name, report.problem)
        if report.problem:
            site.sweep_failed(now, at_login=report.problem == LOGIN_FAILED)
        else:
            site.sweep_succeeded(report.began, now, is_folder=is_file_url(name))
        site.record(now)

    def _set_problem(self, name: str, problem: str) -> None:
        site = self._state.sites[name]
        if bool(problem) != bool(site.problem):
            say(f"tse: {name} cannot be refreshed: {problem}" if problem else f"{name} answers again")
        site.set_problem(problem)


def _digest(spec: SiteSpec) -> str:
    """Secrets are left out, since even their hash must not be stored."""
    public = {
        name: value for name, value in (spec.settings or {}).items() if not name.endswith(_SECRET_SETTINGS)
    }
    return xxh3_64_hexdigest(repr((spec.seeds, sorted(public.items()))).encode())
