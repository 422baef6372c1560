"""The spider. The scheduler makes its requests from the frontier; it turns their answers into items."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack
from typing import Any, Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings, default_settings
from twisted.python.failure import Failure

from tse_spider import settings as project_settings
from tse_spider.crawl.config import CrawlConfig, read_config
from tse_spider.crawl.run import Run
from tse_spider.crawl.seed_groups import SeedGroup
from tse_spider.crawl.seeds import seeds_in
from tse_spider.demo.manual import serve_manual
from tse_spider.extract import UnreadableError, extract, format_of
from tse_spider.fetcher.errors import FetchError, error_of_exception, error_of_status
from tse_spider.fetcher.fetch_item import FetchItem, PageFetch, Probe, RobotsFetch
from tse_spider.fetcher.headers import all_headers, header, location_of, retry_after
from tse_spider.items import PageItem

_COMPONENT_SETTINGS = ("ITEM_PIPELINES", "DOWNLOADER_MIDDLEWARES", "EXTENSIONS")
_SLOW_READERS = 2  # files read at once in other processes


def is_checking_contracts() -> bool:
    return bool(os.environ.get("SCRAPY_CHECK"))


class TseSpider(Spider):
    """Takes `seeds`, the path of a seeds file, or `urls`: canonical URLs, or none for those remembered."""

    name = "tse"
    run: Run
    services: list[object]  # see crawl/services.py

    def __init__(self, seeds: str = "seeds.txt", urls: list[str] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._seeds_file = seeds
        self._urls = urls
        self._resources = ExitStack()
        self._slow_readers = asyncio.Semaphore(_SLOW_READERS)

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        if is_checking_contracts():  # they fetch one page of the manual, and need no frontier
            for name in ("SCHEDULER", *_COMPONENT_SETTINGS[1:]):
                settings.set(name, getattr(default_settings, name), "spider")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        if is_checking_contracts():
            spider._resources.enter_context(serve_manual())
            return spider
        for name in _COMPONENT_SETTINGS:  # components given with -s join ours instead of replacing them
            for component, priority in getattr(project_settings, name).items():
                crawler.settings[name].setdefault(component, priority)
        spider.run = spider._open_run(read_config(crawler.settings))
        spider._resources.callback(spider.run.close)
        spider.services = [spider.run.config, spider.run.guard, spider.run.dispatcher]
        crawler.signals.connect(spider._settle_dropped, signals.item_dropped)
        crawler.signals.connect(spider._settle_failed, signals.item_error)
        crawler.signals.connect(spider._settle_failed, signals.spider_error)
        return spider

    def _open_run(self, config: CrawlConfig) -> Run:
        seeds = seeds_in(self._seeds_file) if self._urls is None else self._urls
        return Run(config, [SeedGroup(seeds, config.options)] if seeds else [], self._stop)

    def _stop(self) -> None:
        self._stopping = asyncio.ensure_future(
            self.crawler.engine.close_spider_async(reason="failed", mode="fast")
        )

    def closed(self, reason: str) -> None:
        self._resources.close()

    async def start(self) -> AsyncIterator[Any]:
        """Nothing: the seeds are in the frontier already."""
        return
        yield

    async def parse(self, response: Response) -> list[PageItem]:
        """Read a page once, into one item. Its links go to the frontier when the item is saved.

        @url http://127.0.0.1:8471/
        @returns items 1 1
        @returns requests 0 0
        @scrapes url title description language sections alt_text links depth
        """
        content_type = header(response, "Content-Type")
        page = (response.url, response.body, content_type, all_headers(response))
        if (format := format_of(response.url, content_type)) and format.sandboxed:
            async with self._slow_readers:
                content = await asyncio.to_thread(extract, *page)
        else:
            content = extract(*page)
        return [PageItem.of(response.url, content, response.meta.get("depth", 0))]

    async def receive(self, response: Response) -> list[PageItem]:
        """The callback of every request from the frontier, whatever the status."""
        run, fetch = self.run, response.meta["fetch"]
        fetch.site.record.software = header(response, "Server")[:100] or fetch.site.record.software
        with run.step():
            if 300 <= response.status < 400 and (wait := retry_after(response)):
                run.dispatcher.delay_site(
                    location_of(response, fetch.url) or fetch.url, fetch.site.pass_id, wait
                )
            if isinstance(fetch, RobotsFetch):
                run.robots_handler.robots_answered(fetch, response)
            elif isinstance(fetch, Probe):
                run.robots_handler.probed(
                    fetch, error_of_status(response) if response.status >= 400 else None
                )
            else:
                run.responses.receive(fetch, response)
        if not fetch.is_open or run.failure:
            return []
        try:
            fetch.item, *_ = items = await self.parse(response)
        except UnreadableError as error:
            self.fail_fetch(fetch, FetchError(error.reason, str(error)))
            return []
        with run.step():
            run.responses.screen(fetch, fetch.item)
        return items if fetch.is_open else []

    def receive_failure(self, failure: Failure) -> None:
        request = failure.request  # type: ignore[attr-defined]
        error = error_of_exception(failure.value or Exception())
        if request.meta.get("proxy") and error.backs_off:
            error = error._replace(detail=f"{error.detail} (through the proxy)")
        self.fail_fetch(request.meta["fetch"], error)

    def fail_fetch(self, fetch: FetchItem, fetch_error: FetchError) -> None:
        with self.run.step():
            if isinstance(fetch, RobotsFetch):
                self.run.robots_handler.robots_failed(fetch, fetch_error)
            elif isinstance(fetch, Probe):
                self.run.robots_handler.probed(fetch, fetch_error)
            elif isinstance(fetch, PageFetch):
                self.run.responses.fail(fetch, fetch_error)

    # An item that is not saved must still end its visit, or the crawl would never finish.

    def _settle_dropped(self, response: Response, exception: Exception) -> None:
        self._skip_page(response, "dropped", str(exception))

    def _settle_failed(self, response: Response | None, failure: Failure) -> None:
        self._skip_page(response, "error", repr(failure.value))

    def _skip_page(self, response: Response | None, status: str, detail: str) -> None:
        fetch = response.meta.get("fetch") if isinstance(response, Response) else None
        if fetch is None or not fetch.is_open:
            return
        if isinstance(fetch, PageFetch) and fetch.item:
            with self.run.step():
                self.run.responses.skip_page(fetch, fetch.item, status, detail[:200])
        else:
            self.fail_fetch(fetch, FetchError(status, detail[:200]))
