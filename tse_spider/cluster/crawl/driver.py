"""`tse crawl` on a cluster, from its options to its summary."""

import gc
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from search.common.cluster_layout import ClusterLayout
from search.common.terminal import say
from search.common.wording import counted
from search.errors import ShardDownError, UsageError
from search.moderation.curation import Curation, curation_version, edit_rules
from tse_spider.cluster.crawl.messages import SyncReply, WorkerConfig
from tse_spider.cluster.crawl.passes import (
    apply_refresh_guard,
    end_passes,
    merged,
    read_history,
    resume_key_for,
)
from tse_spider.cluster.crawl.relay import Relay
from tse_spider.cluster.merge.global_signals import publish_signals
from tse_spider.cluster.merge.merged_store import merged_shards, remove_abandoned
from tse_spider.cluster.placement import started_workers, wanted_layout
from tse_spider.cluster.rpc import ShardClient
from tse_spider.crawl.config import CrawlConfig, read_config
from tse_spider.crawl.embedding import try_embedding
from tse_spider.crawl.progress import PageCount
from tse_spider.crawl.seed_groups import (
    SeedGroup,
    check_contact,
    remembered_groups,
    require_contact,
)
from tse_spider.crawl.summary import Summary
from tse_spider.fetcher.site import SiteOutcomes
from tse_spider.protocols.file_urls import is_file_url
from tse_spider.runner import command_settings
from tse_spider.store.lock import lock_directory
from tse_spider.store.shard_dump import Detail

_FOR_ONE_PROCESS = ("JOBDIR", "FEEDS")


def crawl_cluster(
    settings: dict[str, object], groups: list[SeedGroup], shards: int | None, ray: str | None, is_new: bool
) -> int:
    """Returns the exit status. `shards` and `ray` are remembered, so either may be None."""
    with cluster_driver(settings, groups, shards, ray, is_new) as driver:
        summary = driver.crawl(settings, groups)
    return summary.report()


@contextmanager
def cluster_driver(
    settings: dict[str, object],
    groups: list[SeedGroup] | None,
    shards: int | None,
    ray: str | None,
    is_new: bool,
) -> Iterator["Driver"]:
    """Locks the data directory, and starts the workers. `groups` are checked first, if they are known."""
    config = read_config(command_settings(settings))
    data = config.data
    if name := next(filter(settings.get, _FOR_ONE_PROCESS), None):
        raise UsageError(f"{name} cannot be used with shards, which would all write to it")
    layout = wanted_layout(data, is_new, shards, ray)
    refuse_folders_on_ray(groups or [], layout)
    if is_new and groups is not None:  # refuse a wrong call before making the directory
        require_contact(groups or remembered_groups(config, []), config.contact)
    began = time.monotonic()
    data.mkdir(parents=True, exist_ok=True)
    with lock_directory(data), started_workers(data, layout, is_new) as workers:
        gc.freeze()  # or garbage collections would scan every module of Ray and Scrapy
        remove_abandoned(data)
        try:
            yield Driver(config, workers, began)
        except ShardDownError as error:
            raise ShardDownError(
                f"{error}; once it is back with its folder, the same command resumes"
            ) from error


def refuse_folders_on_ray(groups: list[SeedGroup], layout: ClusterLayout) -> None:
    if layout.ray and any(is_file_url(group.seeds[0]) for group in groups):
        raise UsageError(
            "a folder cannot be crawled with --ray, whose shards may be on other machines. Serve it and"
            " crawl the server, or crawl it into a --data of its own"
        )


class Driver:
    def __init__(self, config: CrawlConfig, shards: ShardClient, began: float) -> None:
        self._config = config
        self.shards = shards
        self._began = began
        self._bans_version: object = None

    def crawl(
        self,
        settings: dict[str, object],
        groups: list[SeedGroup],
        goes_on: Callable[[list[SyncReply]], bool] = lambda _: True,
    ) -> Summary:
        """Crawls the groups, or the remembered ones if there are none. `goes_on` is asked in each round."""
        worker_configs = self._plan(settings, groups)
        self._send_bans()
        relay, resume_keys = Relay(self.shards, worker_configs), worker_configs[0].resume_keys
        with (
            _stop_signal() as stop,
            PageCount("Stored", bool(settings.get("TSE_PROGRESS", True))) as progress,
        ):
            for replies in relay.rounds():
                progress.update(sum(part.stored for reply in replies for part in reply.progress))
                self._send_bans()
                if stop.is_set() or not goes_on(replies):
                    break
        site_outcomes = _combined(self.shards.call_each("stop", [()] * len(worker_configs)))
        statuses = dict.fromkeys(resume_keys, "stopped")
        if relay.is_over:
            keyed = zip(resume_keys, worker_configs[0].groups, strict=True)
            confirmed = {key for key, group in keyed if group.confirms_removals}
            statuses = apply_refresh_guard(self.shards, resume_keys, site_outcomes.dead, confirmed)
        publish_signals(self.shards)
        self.shards.on_stores(end_passes, statuses)  # last, since a pass that has ended is not resumed
        if relay.is_over:  # the sites' profiles may have changed some pages
            self.shards.on_stores(try_embedding)
        return self._summary(statuses, site_outcomes)

    def _plan(self, settings: dict[str, object], groups: list[SeedGroup]) -> list[WorkerConfig]:
        contacts, passes = zip(*self.shards.on_all(read_history), strict=True)
        known = merged(passes)
        groups = groups or remembered_groups(self._config, known)
        contact = self._config.contact or max(contacts)
        check_contact(groups, contact)
        resume_keys = [resume_key_for(group, passes) for group in groups]
        resumed = [each for each in known if each.resume_key in resume_keys]
        if resumed and settings.get("TSE_PROGRESS", True):
            say(f"Resuming after {counted(sum(each.stored for each in resumed), 'page')}.")
        settings = settings | {"TSE_CONTACT": contact}
        return [WorkerConfig(shard_id, settings, groups, resume_keys) for shard_id in self.shards.shard_ids]

    def _send_bans(self) -> None:
        version = curation_version(self.shards.data)
        if version != self._bans_version:
            self.shards.on_all(_set_rules, Curation.load(self.shards.data))
            self._bans_version = version

    def _summary(self, statuses: dict[str, str], site_outcomes: SiteOutcomes) -> Summary:
        is_cut_off = not site_outcomes.had_pages and set(statuses.values()) <= {"failed", "stranded"}
        with merged_shards(self.shards, Detail.URL_STATUSES) as merged_store:
            passes = [each.id for each in merged_store.history.passes() if each.resume_key in statuses]
            return Summary(
                merged_store, passes, time.monotonic() - self._began, site_outcomes.troubles, is_cut_off
            )


def _set_rules(folder: Path, curation: Curation) -> None:
    """Only the shard's crawl reads this copy. Searches read the bans of the whole cluster."""
    with edit_rules(folder) as rules:
        rules["bans"], rules["readers"] = curation.page_rules


def _combined(outcomes: list[SiteOutcomes | None]) -> SiteOutcomes:
    known = [each for each in outcomes if each]
    return SiteOutcomes(
        {site for each in known for site in each.dead},
        {site: why for each in known for site, why in each.troubles.items()},
        any(each.had_pages for each in known),
    )


@contextmanager
def _stop_signal() -> Iterator[Event]:
    """The first SIGINT or SIGTERM sets the event. A second ends the process, which loses nothing."""
    asked, numbers = Event(), (signal.SIGINT, signal.SIGTERM)

    def on_signal(*_: object) -> None:
        asked.set()
        say("Stopping (Ctrl-C again to hurry).")
        restore()

    def restore() -> None:
        for number, handler in zip(numbers, earlier, strict=True):
            signal.signal(number, handler)

    earlier = [signal.signal(number, on_signal) for number in numbers]
    try:
        yield asked
    finally:
        restore()
