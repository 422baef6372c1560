"""What the service is to crawl: the sites of `tse.toml` as it is now, or else the remembered seeds."""

from collections.abc import Callable
from pathlib import Path

from search.common.config import Config, ConfigWatcher
from search.common.data_dir import WRITE_LOCK_FILE
from search.common.files import identity
from search.common.terminal import say
from search.moderation.curation import remember_readers
from tse_spider.collection import open_collection
from tse_spider.collection.readers import apply_readers, warn_of_deleted_readers
from tse_spider.crawl.site_specs import SiteSpec, configured_sites, run_settings
from tse_spider.options.config_file import cluster_options
from tse_spider.service.messages import CrawlPlan


def plan_in(config: Config, data: Path) -> CrawlPlan:
    sites = configured_sites(config)
    settings = run_settings(config, sites) | {"TSE_DATA": str(data), "TSE_PROGRESS": False}
    return CrawlPlan(settings, sites, cluster_options(config.root))


class PlanSource:
    def __init__(self, config: Config, data: Path, accept: Callable[[Config], None]) -> None:
        """`accept` is called with each edited configuration, and raises TseError to refuse it."""
        self.has_changed = False  # since `current` was last called
        self._data = data
        self._watcher = ConfigWatcher(config, accept)
        self._plan = plan_in(config, data)
        self._last_write: object = ()
        self._has_new_readers = False

    @property
    def config(self) -> Config:
        return self._watcher.config

    @property
    def problem(self) -> str | None:
        return self._watcher.problem

    def poll(self) -> None:
        earlier = self.config
        if not self._watcher.poll():
            return
        if self.problem:
            say(f"tse: {self.problem}; the earlier settings are kept")
        elif self.config.root.values != earlier.root.values:
            say(f"Took up the changes to {self.config.file}.")
            plan = plan_in(self.config, self._data)
            self._plan, self.has_changed = plan, self.has_changed or plan != self._plan
            self._has_new_readers = True
            remember_readers(self._data, self.config)  # a running crawl follows them by itself
            warn_of_deleted_readers(self._data, self.config)

    def current(self) -> CrawlPlan:
        """Call it while no crawl process runs."""
        self.has_changed = False
        if self._has_new_readers:
            self._has_new_readers = not apply_readers(self._data, self.config)
        if self.config.file is None and self._last_write != identity(self._data / WRITE_LOCK_FILE):
            self._plan = self._plan._replace(sites=self._remembered())
            self._last_write = identity(self._data / WRITE_LOCK_FILE)
        return self._plan

    def _remembered(self) -> list[SiteSpec]:
        if not (collection := open_collection(self._data)).has_store():
            return []
        with collection.read() as store:
            return [SiteSpec(tuple(each.seeds), None) for each in store.history.passes()]
