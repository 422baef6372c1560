"""The service's part of `/healthz` and `/metrics`. A visitor learns only of the sites that they may read."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing.connection import Connection
from pathlib import Path

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from starlette.routing import Route

from search.moderation.curation import Curation, curation_version
from search.moderation.readers import LOCAL, OWNER, Readers
from search.moderation.sites import site_key
from search.web.monitor import Monitor
from search.web.service import SearchService
from tse_spider.freshness.schedule import ServiceState, SiteState
from tse_spider.protocols.file_urls import is_file_url
from tse_spider.service.status_page import StatusPage

# A name that ends in _total is a counter.
_SITE_METRICS: dict[str, tuple[str, Callable[[SiteState], float]]] = {
    "up": ("0 while the site cannot be refreshed.", lambda site: not site.problem),
    "age_seconds": ("The longest that a page may have gone unchecked.", lambda site: site.age(time.time())),
    "refresh_seconds": ("The site's refresh setting.", lambda site: site.refresh),
    "pages": ("Stored pages.", lambda site: site.pages),
    "queued_urls": ("URLs that the running sweep has yet to fetch.", lambda site: site.queued),
    "failed_urls": ("URLs that the last sweep could not fetch.", lambda site: site.failed),
    "held_pages": ("Pages whose loss waits for confirmation.", lambda site: site.held),
    "sweeps_total": ("Sweeps that reached the site.", lambda site: site.sweeps),
    "failures_total": ("Times that the site went down.", lambda site: site.failures),
}
_FOR_THE_OWNER = ("pages", "queued_urls", "failed_urls", "held_pages")  # a site may have a private part


@dataclass
class ServiceMonitor(Monitor):
    data: Path
    buttons: Connection  # takes the owner's jobs to the supervisor

    def routes(self, service: SearchService) -> list[Route]:
        page = StatusPage(service, self.data, self.buttons)
        return [Route("/status", page.show), Route("/status", page.press, methods=["POST"])]

    def health(self, groups: frozenset[str]) -> dict[str, object]:
        _, sites, _ = self._view(groups)
        ages = (round(site.age(time.time()), 1) for site in sites.values())
        return {"stalest_site_age_seconds": max(ages, default=None)}

    def metrics(self, groups: frozenset[str]) -> Iterator[Metric]:
        state, sites, sees_all = self._view(groups)
        for name, (meaning, value_of) in _SITE_METRICS.items():
            if sees_all or name not in _FOR_THE_OWNER:
                kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
                family = kind(f"tse_site_{name}", meaning, labels=["site"])
                for seed, site in sites.items():
                    family.add_metric([seed], float(value_of(site)))
                yield family
        yield GaugeMetricFamily("tse_config_ok", "0 while tse.toml is refused.", not state.config_problem)
        yield GaugeMetricFamily(
            "tse_crawler_up", "0 after a failed crawl process.", not state.crawler_problem
        )
        yield CounterMetricFamily(
            "tse_crawler_failures", "Crawl processes that failed.", state.crawler_failures
        )

    def _view(self, groups: frozenset[str]) -> tuple[ServiceState, dict[str, SiteState], bool]:
        """The state, the sites that the visitor may know of, and whether they may know everything."""
        state, readers = ServiceState.load(self.data), _readers(self.data, repr(curation_version(self.data)))
        sees_all = OWNER in groups or (LOCAL in groups and not readers.by_url)
        sites = {
            s: site for s, site in state.sites.items() if sees_all or _may_read(readers, groups, s, site)
        }
        return state, sites, sees_all


@lru_cache(maxsize=1)
def _readers(data: Path, version: str) -> Readers:
    return Curation.load(data).readers


def _may_read(readers: Readers, groups: frozenset[str], seed: str, site: SiteState) -> bool:
    if is_file_url(seed):  # its path is the owner's business
        return False
    if (covering := readers.site_of(seed)) and not readers.admit(covering, groups):
        return False
    return not site.has_login or LOCAL in groups or site_key(seed) in readers
