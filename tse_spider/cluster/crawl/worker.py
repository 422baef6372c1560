"""The actor that crawls one shard. Scrapy runs in a thread, so that calls are answered meanwhile."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tse_spider.cluster.crawl.messages import NoSyncReply, SyncReply, SyncRequest, WorkerConfig
from tse_spider.cluster.crawl.spider import ShardRun, ShardSpider
from tse_spider.cluster.rpc import ShardActor
from tse_spider.fetcher.site import SiteOutcomes
from tse_spider.runner import crawler_process, run_spider


class SpiderThread:
    """Runs the spider in a thread of its own."""

    def __init__(self, folder: Path, worker_config: WorkerConfig) -> None:
        self._opened: Future[ShardSpider] = Future()
        self._ended: Future[ShardRun] = Future()
        threading.Thread(
            target=_resolve, args=(self._ended, self._crawl, folder, worker_config), daemon=True
        ).start()

    def _crawl(self, folder: Path, worker_config: WorkerConfig) -> ShardRun:
        logging.setLogRecordFactory(logging.LogRecord)  # Ray's is slower, and Scrapy logs every page
        process = crawler_process(worker_config.settings | {"TSE_DATA": str(folder), "TSE_PROGRESS": False})
        spider = run_spider(
            process, ShardSpider, handles_signals=False, worker_config=worker_config, on_open=self._on_open
        )
        return spider.shard_run

    def _on_open(self, spider: ShardSpider) -> None:
        self._loop = asyncio.get_running_loop()
        self._opened.set_result(spider)

    def _unless_ended(self, future: Future[Any]) -> Any:
        wait([future, self._ended], return_when=FIRST_COMPLETED)
        return future.result() if future.done() else None

    def _with_spider(self, action: Callable[[ShardSpider], Any]) -> Any:
        """Runs on the spider's event loop. Returns None if the run ends first."""
        outcome: Future[Any] = Future()
        if spider := self._unless_ended(self._opened):
            with suppress(RuntimeError):  # the loop is closed
                self._loop.call_soon_threadsafe(_resolve, outcome, action, spider)
        return self._unless_ended(outcome)

    def exchange(self, request: SyncRequest) -> SyncReply | None:
        reply: SyncReply | None = self._with_spider(partial(ShardSpider.exchange, request=request))
        if reply is None:
            self._ended.result()  # raises whatever stopped it
        elif request.forwarded:  # the senders are about to delete these URLs
            self._opened.result().shard_run.store.sync()
        return reply

    def stop(self) -> SiteOutcomes | None:
        self._with_spider(lambda spider: asyncio.ensure_future(spider.crawler.stop_async()))
        return self._ended.result().site_outcomes


def _resolve(future: Future[Any], function: Callable[..., Any], *arguments: object) -> None:
    try:
        future.set_result(function(*arguments))
    except Exception as error:
        future.set_exception(error)


class Worker(ShardActor):
    """After a restart it knows only its folder, and asks for its configuration again."""

    _thread: SpiderThread | None = None

    def exchange(
        self, request: SyncRequest, worker_config: WorkerConfig | None = None
    ) -> SyncReply | NoSyncReply:
        if self._thread is None:
            if worker_config is None:
                return NoSyncReply.NEEDS_CONFIG
            self._thread = SpiderThread(self.folder, worker_config)
        return self._thread.exchange(request) or NoSyncReply.HAS_CLOSED

    def stop(self) -> SiteOutcomes | None:
        """Returns once the shard is indexed and unlocked."""
        return self._thread.stop() if self._thread else None
