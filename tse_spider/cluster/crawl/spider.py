"""A shard's spider. It handles the driver's requests, and stays open until the driver stops it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from scrapy import signals

from search.common.data_dir import INDEX_FOLDER
from search.index.writing.link_table import LinkSource
from search.shards.index_source import save_copies
from tse_spider.cluster.crawl.frontier import ShardFolderFrontier, ShardFrontier
from tse_spider.cluster.crawl.messages import (
    PassProgress,
    SyncReply,
    SyncRequest,
    WorkerConfig,
    read_forwarded_url,
)
from tse_spider.crawl.config import CrawlConfig
from tse_spider.crawl.run import Run
from tse_spider.crawl.seed_groups import SeedGroup
from tse_spider.fetcher.site import SiteOutcomes
from tse_spider.frontier.passes import open_pass
from tse_spider.indexing.indexer import Indexer
from tse_spider.protocols.file_urls import is_file_url
from tse_spider.scheduler import work_added
from tse_spider.spiders.tse import TseSpider
from tse_spider.store.history import Pass
from tse_spider.store.passes import set_status


class ShardIndexer(Indexer):
    _remote_duplicates: list[str] | None = None  # as the index's `copies.keys` has them

    def finish(self, source: LinkSource | None = None, *, expunge: bool = False) -> None:
        """Link signals need the whole graph, so they come from the driver once every worker has stopped."""
        self._commit_changes()

    def finish_refresh(self) -> None:
        self.finish()

    def catch_up(self) -> None:
        self.finish()

    def _commit(self) -> None:
        if (urls := self._store.shard_signals.remote_duplicates()) != self._remote_duplicates:
            save_copies(self._store.data / INDEX_FOLDER, urls)
            self._remote_duplicates = urls
        super()._commit()


class ShardRun(Run):
    indexer_type = ShardIndexer
    stays_open = True
    frontiers: list[ShardFrontier]
    site_outcomes: SiteOutcomes | None = None

    def __init__(self, config: CrawlConfig, worker_config: WorkerConfig, stop: Callable[[], None]) -> None:
        self._worker_config = worker_config
        self._has_queued_known = False
        super().__init__(config, worker_config.groups, stop)
        self._by_seed = {seed: frontier for frontier in self.frontiers for seed in frontier.seed_ids}

    def _open_passes(self, groups: list[SeedGroup], passes: list[Pass]) -> Sequence[ShardFrontier]:
        self._outbox = self.store.outbox
        frontiers = [
            open_pass(self.store, group.seeds, group.options, key, passes, self._frontier_type(group))
            for group, key in zip(groups, self._worker_config.resume_keys, strict=True)
        ]
        return cast(list[ShardFrontier], frontiers)

    def _frontier_type(self, group: SeedGroup) -> Callable[..., ShardFrontier]:
        shard_id = self._worker_config.shard_id
        if is_file_url(group.seeds[0]):
            return partial(
                ShardFolderFrontier, shard_id, full=group.full, confirms_removals=group.confirms_removals
            )
        return partial(ShardFrontier, shard_id)

    def handle(self, request: SyncRequest) -> bool:
        """Returns whether the request's changes are committed."""
        if self.commits.is_closed:
            return False
        with self.commits.atomic():
            self._outbox.acknowledge([frontier.id for frontier in self.frontiers], request.delivered)
            for forwarded in map(read_forwarded_url, request.forwarded):
                self._by_seed[forwarded.seed].receive(forwarded)
            for frontier, cap in zip(self.frontiers, request.caps, strict=True):
                if cap is not None:
                    frontier.set_cap(cap)
                if request.revisits_known and not self._has_queued_known:
                    frontier.add_known_pages()
                self.dispatcher.schedule_sites(frontier)
            self._has_queued_known = request.revisits_known
        self.commits.commit()
        return not self.commits.failure

    def reply(self, request: SyncRequest, is_idle: bool) -> SyncReply:
        messages = self._outbox.messages([each.id for each in self.frontiers], request.collected)
        limited = [each.id for each in self.frontiers if each.options.max_pages is not None]
        tallied = self._outbox.tallied(limited, request.tallied)
        progress = [
            PassProgress(
                each.stored,
                each.in_flight,
                each.queue.lengths.total(),
                each.cap,
                [fingerprint for _, pass_id, fingerprint in tallied if pass_id == each.id],
            )
            for each in self.frontiers
        ]
        return SyncReply(
            [(shard, message) for _, shard, message in messages],
            messages[-1][0] if messages else request.collected,
            tallied[-1][0] if tallied else request.tallied,
            progress,
            is_idle and not self.dispatcher.pages_in_flight,
        )

    def _close_passes(self) -> None:
        for frontier in self.frontiers:
            set_status(self.store, frontier.id, "stopped")
        self.site_outcomes = SiteOutcomes.of(self.dispatcher.sites.values())


class ShardSpider(TseSpider):
    """Takes `worker_config`, and `on_open`, which is called with the spider once it can take requests."""

    cores = 1  # the other shards have the rest
    shard_run: ShardRun
    worker_config: WorkerConfig
    on_open: Callable[["ShardSpider"], None]

    def _open_run(self, config: CrawlConfig) -> ShardRun:
        self.crawler.signals.connect(self._opened, signals.engine_started)
        self.shard_run = ShardRun(config, self.worker_config, self._stop)
        return self.shard_run

    def _opened(self) -> None:
        self.on_open(self)

    def exchange(self, request: SyncRequest) -> SyncReply | None:
        """Handle the driver's request. Returns None if the spider is closing."""
        engine = self.crawler.engine
        if engine.scheduler is None or not self.shard_run.handle(request):
            return None
        self.crawler.signals.send_catch_log(work_added)
        return self.shard_run.reply(request, engine.spider_is_idle())
