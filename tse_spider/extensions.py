"""What runs beside a crawl: throttling, checkpoints, the progress line and the manual's server."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from search.common.terminal import say
from search.common.wording import counted
from tse_spider.crawl.config import CrawlConfig
from tse_spider.crawl.progress import StatusLine
from tse_spider.crawl.run import RunProgress
from tse_spider.crawl.services import require
from tse_spider.demo.manual import MANUAL_URL, serve_manual
from tse_spider.fetcher.dispatcher import Dispatcher
from tse_spider.indexing.indexer import Indexer
from tse_spider.store import Store
from tse_spider.store.group_commit import GroupCommit

_HEALTHY_STATUSES = {*range(200, 400), 404, 410}

logger = logging.getLogger(__name__)


class HostThrottle:
    """Scrapy's AutoThrottle algorithm, applied to the host queue.

    Scrapy lets only a 200 shorten the delay. Here a 304 may too, or one slow response would slow a refresh.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._stats = crawler.stats
        self._concurrency = crawler.settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY")
        self._max_delay = crawler.settings.getfloat("AUTOTHROTTLE_MAX_DELAY")
        self._is_logged = crawler.settings.getbool("AUTOTHROTTLE_DEBUG")
        if not crawler.settings.getbool("AUTOTHROTTLE_ENABLED") or self._concurrency <= 0:
            raise NotConfigured
        crawler.signals.connect(self.adjust, signals.response_downloaded)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        require(crawler, Dispatcher)
        return cls(crawler)

    def adjust(self, response: Response, request: Request) -> None:
        fetch, latency = request.meta.get("fetch"), request.meta.get("download_latency")
        if fetch is None or latency is None or request.meta.get("autothrottle_dont_adjust_delay"):
            return
        slot, target = fetch.site.host, latency / self._concurrency
        delay = min(max(target, (slot.throttle_delay + target) / 2), self._max_delay)
        if delay > slot.throttle_delay or response.status in _HEALTHY_STATUSES:
            slot.throttle_delay = delay
        self._stats.max_value("tse/throttle/max_delay", delay)
        if self._is_logged:
            logger.info("slot: %s | delay: %.3f s | latency: %.3f s", slot.name, slot.throttle_delay, latency)


class _Periodic:
    """Calls `tick` every `interval` seconds while the spider is open."""

    def __init__(self, crawler: Crawler, interval: float, tick: Callable[[], Awaitable[None]]) -> None:
        self._interval = interval
        self._tick = tick
        self._task: asyncio.Task[None] | None = None
        crawler.signals.connect(self.open, signals.spider_opened)
        crawler.signals.connect(self.close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)  # type: ignore[call-arg]

    def open(self) -> None:
        self._task = asyncio.create_task(self._repeat())

    async def _repeat(self) -> None:
        while True:
            await asyncio.sleep(self._interval)
            await self._tick()

    def close(self) -> None:
        if self._task:
            self._task.cancel()


class Checkpoints(_Periodic):
    """Syncs the store to disk, which bounds the work that a power cut can cost."""

    def __init__(self, crawler: Crawler) -> None:
        self._store, self._commits = require(crawler, Store), require(crawler, GroupCommit)
        self._stats = crawler.stats
        super().__init__(crawler, require(crawler, CrawlConfig).checkpoint, self._sync)

    async def _sync(self) -> None:
        try:
            await asyncio.to_thread(self._store.sync)
            self._stats.inc_value("tse/checkpoints")
        except OSError as error:
            self._commits.abort(error)


class ProgressLine(_Periodic):
    """Shows the progress line of `tse crawl`."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("TSE_PROGRESS"):
            raise NotConfigured
        self._progress, self._embedder = require(crawler, RunProgress), require(crawler, Indexer).embedder
        self._crawler = crawler
        self._status = StatusLine()
        super().__init__(crawler, self._status.interval, self._show)

    def open(self) -> None:
        if self._progress.is_resumed:
            say(f"Resuming: {self._line()}")
        super().open()

    def _line(self) -> str:
        progress = self._progress
        doing = f"{progress.queued:,} queued" if progress.queued else "finishing the index"
        if self._embedder.pages_left:
            doing += f", {self._embedder.pages_left:,} to embed"
        if self._crawler.engine.paused:
            doing = f"{self._crawler.stats.get_value('tse/reparsed', 0):,} stored pages reparsed"
        if not self._crawler.crawling:
            doing = "stopping (Ctrl-C again to hurry)"
        rate = 60 * self._crawler.stats.get_value("scheduler/dequeued", 0) / max(progress.seconds, 1)
        return (
            f"{counted(progress.stored, 'page')}, {doing}, {progress.seconds:.0f} s,"
            f" {rate:,.0f} requests a minute"
        )

    async def _show(self) -> None:
        self._status.show(self._line())

    def close(self) -> None:
        super().close()
        self._status.clear()


class ManualServer:
    """Serves the bundled manual if a seed names it, or `scrapy check` needs it for the spider's contracts."""

    def __init__(self, crawler: Crawler) -> None:
        self._server = ExitStack()
        self._server.enter_context(serve_manual())
        crawler.signals.connect(self.close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        seeds = [MANUAL_URL] if os.environ.get("SCRAPY_CHECK") else require(crawler, Dispatcher).seeds
        if not any(seed.startswith(MANUAL_URL) for seed in seeds):
            raise NotConfigured
        return cls(crawler)

    def close(self) -> None:
        self._server.close()
