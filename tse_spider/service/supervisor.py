"""Keeps a crawl process at work, hands it each site that falls due, and records what it reports."""

import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Event

from search.common.data_dir import WAITING_LOCK_FILE
from search.common.terminal import say
from search.errors import TseError
from tse_spider.collection import open_collection
from tse_spider.freshness.schedule import ServiceState
from tse_spider.service.crawler_process import CrawlerProcess
from tse_spider.service.messages import CrawlPlan, Fault
from tse_spider.service.plans import PlanSource
from tse_spider.service.timetable import Timetable
from tse_spider.store.lock import is_locked

POLL_SECONDS = 0.1
SAVE_SECONDS = 0.5
LIFETIME = 6 * 3600  # of a crawl process; its end frees its memory, and collects the store's garbage
MOST_RESTART_DELAY = 300
# Seconds that a crawl process gets to finish the index, before it is killed.
PATIENCE_AT_EXIT = 5
PATIENCE = 20
PATIENCE_AT_OLD_AGE = 1800


class Supervisor:
    """`requests` brings the owner's jobs from the status page."""

    def __init__(self, data: Path, plans: PlanSource, requests: Connection) -> None:
        self._data = data
        self._plans = plans
        self._requests = requests
        self._state = ServiceState.load(data)
        self._timetable = Timetable(self._state)
        self._crawler: CrawlerProcess | None = None
        self._fault = ""
        self._crashes = 0  # in a row
        self._not_before = 0.0
        self._saved: tuple[float, bytes] = (0, b"")
        self._state.is_paused, self._state.crawler_problem = False, ""
        self._timetable.set_sites(plans.current().sites)
        self._save()

    def run(self, stop: Event) -> None:
        while not stop.wait(POLL_SECONDS):
            try:
                self._step()
            except (TseError, OSError) as error:
                self._crashed(str(error))
                stop.wait(1)
        while self._crawler:
            self._crawler.stop(PATIENCE_AT_EXIT)
            time.sleep(POLL_SECONDS / 4)
            self._follow(self._crawler)
        self._save(at_once=not self._state.is_paused)

    def _step(self) -> None:
        self._plans.poll()
        self._state.config_problem = self._plans.problem or ""
        while self._requests.poll():
            self._timetable.request(self._requests.recv())
        is_wanted = is_locked(self._data, WAITING_LOCK_FILE)
        if crawler := self._crawler:
            if is_wanted or self._plans.has_changed:
                crawler.stop(PATIENCE)
            elif time.monotonic() - crawler.began > LIFETIME:
                crawler.stop(PATIENCE_AT_OLD_AGE)
            if not crawler.is_stopping:
                for job in self._timetable.announce() if crawler.is_turn else self._timetable.start_due():
                    crawler.send(job)
            self._follow(crawler)
        elif is_wanted or is_locked(self._data):
            self._pause()
        elif time.monotonic() >= self._not_before:
            self._state.is_paused = False
            self._start(self._plans.current())
        self._save()

    def _pause(self) -> None:
        """Nothing more is saved until the other command ends, since it may be `tse forget`."""
        if not self._state.is_paused:
            self._state.is_paused = True
            self._save(at_once=True)

    def _start(self, plan: CrawlPlan) -> None:
        self._timetable.set_sites(plan.sites)
        in_turns = open_collection(self._data).is_sharded or plan.cluster != (None, None)
        jobs = self._timetable.start_turn() if in_turns else self._timetable.start_due()
        if jobs or (plan.sites and not in_turns):
            self._crawler, self._fault = CrawlerProcess(plan, jobs, is_turn=in_turns), ""

    def _follow(self, crawler: CrawlerProcess) -> None:
        status = crawler.exit_status()
        for report in crawler.receive():
            if isinstance(report, Fault):
                self._fault = report.problem
            else:
                self._state.crawler_problem = ""
                self._timetable.apply(report)
        if status is None:
            return
        crawler.close()
        self._crawler = None
        self._timetable.interrupt()
        if time.monotonic() - crawler.began > MOST_RESTART_DELAY / 10:
            self._crashes = 0
        if not (crawler.is_stopping or (crawler.is_turn and status == 0)):
            self._crashed(self._fault or f"the crawl process ended with status {status}")

    def _crashed(self, problem: str) -> None:
        delay = min(2 ** min(self._crashes, 16) / 2, MOST_RESTART_DELAY if self._fault else 30)
        self._crashes += 1
        self._not_before = time.monotonic() + delay
        self._state.crawler_problem = problem
        self._state.crawler_failures += 1
        say(f"tse: {problem}; crawling goes on in {delay:g} s")

    def _save(self, *, at_once: bool = False) -> None:
        if not at_once and (self._state.is_paused or time.monotonic() < self._saved[0] + SAVE_SECONDS):
            return
        with suppress(OSError):  # a full disk must not stop the service
            self._saved = time.monotonic(), self._state.save(self._data, unless=self._saved[1])
