"""What runs beside the crawl: AutoThrottle, checkpoints and the progress line."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Self, cast

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.throttle import AutoThrottle
from scrapy.http import Response

from search.common.terminal import say
from search.common.wording import counted
from tse_spider.crawl.progress import StatusLine
from tse_spider.spiders.tse import TseSpider

_OK = Response("http://localhost/")
_UNTROUBLED = {*range(200, 400), 404, 410}


class HostThrottle(AutoThrottle):
    """Scrapy's AutoThrottle, with its figure kept at the gate, which never goes under a host's own delay."""

    def _min_delay(self) -> float:
        return 0

    def _start_delay(self) -> float:
        return 0

    def _adjust_delay(self, slot: Any, latency: float, response: Response) -> None:
        """Scrapy lets only a 200 shorten the delay, so in a refresh one slow answer would hold for good."""
        super()._adjust_delay(slot, latency, _OK if response.status in _UNTROUBLED else response)

    def _get_slot(self, request: Request, spider: Spider) -> tuple[str | None, Any]:
        fetch = request.meta.get("fetch")
        return (fetch.site.host.name, fetch.site.host) if fetch else (None, None)


class _Periodic:
    def __init__(self, crawler: Crawler) -> None:
        self.run = cast(TseSpider, crawler.spider).run
        self._tasks: list[asyncio.Task[None]] = []
        crawler.signals.connect(self.open, signals.spider_opened)
        crawler.signals.connect(self.close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self) -> None:
        raise NotImplementedError

    def every(self, seconds: float, action: Callable[[], Awaitable[None]]) -> None:
        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                await action()

        self._tasks.append(asyncio.create_task(repeat()))

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()


class Checkpoints(_Periodic):
    def open(self) -> None:
        self.every(1, self._tick)
        self.every(self.run.config.checkpoint, self._sync)

    async def _tick(self) -> None:
        self.run.tick()

    async def _sync(self) -> None:
        try:
            await asyncio.to_thread(self.run.store.sync)
        except OSError as error:
            self.run.abort(error)


class Progress(_Periodic):
    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("TSE_PROGRESS"):
            raise NotConfigured
        super().__init__(crawler)
        self._crawler = crawler
        self._status = StatusLine()

    def open(self) -> None:
        if self.run.resumes:
            say(f"Resuming: {self._line()}")
        self.every(self._status.interval, self._show)

    def _line(self) -> str:
        run = self.run
        stored = sum(frontier.stored for frontier in run.frontiers)
        queued = sum(frontier.queue.lengths.total() for frontier in run.frontiers)
        doing = f"{queued:,} queued" if queued else "finishing the index"
        if not self._crawler.crawling:
            doing = "stopping (Ctrl-C again to hurry)"
        rate = 60 * run.dispatcher.requests / max(run.seconds, 1)
        return f"{counted(stored, 'page')}, {doing}, {run.seconds:.0f} s, {rate:,.0f} requests a minute"

    async def _show(self) -> None:
        self._status.show(self._line())

    def close(self) -> None:
        super().close()
        self._status.clear()
