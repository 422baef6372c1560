"""The messages between the supervisor and the crawl process. A site is named by its first seed."""

from typing import NamedTuple

from tse_spider.crawl.site_specs import Settings, SiteSpec
from tse_spider.options.config_file import ClusterOptions


class Job(NamedTuple):
    """Sweep a site now."""

    site: str
    confirms_removals: bool = False


class CrawlPlan(NamedTuple):
    """All that a crawl process needs. When any of it changes, another process takes over."""

    settings: Settings
    sites: list[SiteSpec]
    cluster: ClusterOptions


class PageTotal(NamedTuple):
    site: str
    pages: int
    has_login: bool


class Progress(NamedTuple):
    site: str
    fetched: int
    queued: int


class SiteHealth(NamedTuple):
    site: str
    problem: str  # empty if it answers


class SweepEnd(NamedTuple):
    site: str
    began: float = 0
    problem: str = ""
    changes: str = ""  # in words; empty if there were none
    failed: int = 0
    held: int = 0


class WatchEnd(NamedTuple):
    site: str
    problem: str
    changes: str
    needs_sweep: bool


class Fault(NamedTuple):
    """The process is about to exit."""

    problem: str


SiteReport = PageTotal | Progress | SiteHealth | SweepEnd | WatchEnd | Fault
