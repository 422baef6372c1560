"""One origin during a run: its robots.txt, its health, and when to give up on it."""

import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from tse_spider.fetcher.host_queue import HostSlot
from tse_spider.frontier.frontier import Frontier
from tse_spider.protocols.file_urls import FILE_ORIGIN
from tse_spider.protocols.robots import RobotsRules
from tse_spider.store.sites import SiteRecord
from tse_spider.store.visit import Visit

ROBOTS_LIFETIME = 24 * 3600
FIRST_BACK_OFF = 0.5
MAX_BACK_OFF = 30
MAX_WAIT = 600  # the longest Retry-After or Crawl-delay that a run waits for
FAILURES_TO_PROBE = 3
FAILURES_TO_GIVE_UP = 4
MAX_RENDERS = 4  # pages in the browser at once, and pages of one site that wait for it
MAX_MISSES = 12  # stored pages that may fail before any page has succeeded
MAX_TEMPORARY_REDIRECTS = 32  # remembered for each site, to be fetched again once it sets a cookie


@dataclass(slots=True, eq=False)
class Site:
    id: int
    origin: str
    host: HostSlot
    pass_id: int
    record: SiteRecord
    rules: RobotsRules | None = None
    rules_expire: float = 0
    is_own: bool = False  # under --ignore-robots, so its robots.txt is read only for the sitemaps
    awaits_auxiliary: bool = False  # robots.txt or a probe is on its way
    given_up: tuple[str, str] | None = None  # the status and detail of its remaining URLs
    last_good: str | None = None  # a URL that gave a page in this run
    last_start: float | None = None
    failures: int = 0  # failures in a row that point at the server rather than at a page
    failing_since: float = 0
    last_failure: float = -inf
    misses: int = 0
    renders: int = 0  # its pages that are in the browser, or wait for it
    has_redirected_with_cookie: bool = False
    temporary_redirects: deque[tuple[Frontier, Visit]] = field(
        default_factory=lambda: deque(maxlen=MAX_TEMPORARY_REDIRECTS)
    )
    cookie_sources: dict[str, str] = field(default_factory=dict)  # the URL that set each, by its name
    lost_cookies: list[str] = field(default_factory=list)  # those URLs, if an earlier run held the cookies
    has_refused: bool = False  # a response since the latest login check may mean that the login is lost
    login_check: str | None = None  # the URL that was last asked for again, to check the login

    @property
    def is_folder(self) -> bool:
        """All the folders of a run share one site, which stands for this machine's files."""
        return self.origin == FILE_ORIGIN

    @property
    def needs_probe(self) -> bool:
        """Whether to request a URL that worked, which tells a dead server from a series of bad pages."""
        return self.failures >= FAILURES_TO_PROBE and self.last_good is not None

    def allows(self, url: str) -> bool:
        return self.rules is None or self.rules.allows(url)

    def set_rules(self, rules: RobotsRules) -> None:
        self.rules = rules
        self.rules_expire = time.monotonic() + ROBOTS_LIFETIME

    def record_response(self, started: float) -> None:
        if started > self.last_failure:  # an older request says nothing of how the server is now
            self.failures = 0
            self.host.reduce_backoff()

    def record_failure(self, started: float, retry_after: float, give_up_after: float) -> bool:
        """Back off after a request that was sent at `started`. Returns whether to give up."""
        now = time.monotonic()
        self.host.not_before = max(self.host.not_before, now + retry_after)
        if started > self.last_failure:  # requests that were in flight together fail as one
            self.failing_since = self.failing_since if self.failures else started
            self.failures += 1
            self.last_failure = now
            first = max(FIRST_BACK_OFF, 2 * self.host.min_delay)
            self.host.backoff = min(first * 2 ** min(self.failures - 1, 16), MAX_BACK_OFF)
        is_overdue = now - self.failing_since >= give_up_after
        if self.last_good is None:
            has_never_worked = self.rules is None and self.failures >= FAILURES_TO_GIVE_UP
            return has_never_worked or (is_overdue and self.failures > 1) or retry_after > 2 * give_up_after
        return (is_overdue and self.failures >= FAILURES_TO_GIVE_UP) or retry_after > MAX_WAIT

    def record_miss(self) -> bool:
        """A stored page has failed. Returns whether to give up."""
        self.misses += 1
        return self.last_good is None and self.misses >= MAX_MISSES and not self.is_folder


class SiteOutcomes(NamedTuple):
    """How a run's sites ended."""

    dead: set[str]  # origins that stopped responding or never did; not those that respond without a page
    troubles: dict[str, str]
    had_pages: bool

    @classmethod
    def of(cls, sites: Collection[Site]) -> "SiteOutcomes":
        return cls(
            {site.origin for site in sites if site.given_up and (site.last_good or not site.rules)},
            {site.origin: site.record.trouble for site in sites if site.record.trouble},
            any(site.last_good for site in sites),
        )
