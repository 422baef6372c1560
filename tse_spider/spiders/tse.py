"""The spider. The scheduler makes its requests from the frontier, and it turns their responses into items."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from tse_spider.crawl.components import use_frontier, use_pipelines
from tse_spider.crawl.config import CrawlConfig, read_config
from tse_spider.crawl.pending import PendingPage
from tse_spider.crawl.reparse import Reparser
from tse_spider.crawl.run import Run, RunProgress
from tse_spider.crawl.seed_groups import SeedGroup, named_groups
from tse_spider.crawl.seeds import seeds_in
from tse_spider.crawl.services import require
from tse_spider.crawl.summary import Summary
from tse_spider.extract import Selectors, UnreadableError
from tse_spider.extract.content import RawDocument
from tse_spider.extract.pool import ExtractionPool, usable_cores
from tse_spider.fetcher.errors import FetchError, error_of_exception
from tse_spider.fetcher.fetch_item import PageFetch
from tse_spider.fetcher.headers import all_headers, header
from tse_spider.folders.frontier import FolderFrontier
from tse_spider.items import PageItem
from tse_spider.rendering.page_renderer import PageRenderer
from tse_spider.scheduler import is_closing, work_added


class TseSpider(Spider):
    """Takes `seeds`, the path of a seeds file, or `urls`: canonical URLs, or none for those remembered."""

    name = "tse"
    services: Sequence[object] = ()  # what components may `require`; none if the spider only parses
    groups: Sequence[SeedGroup] = ()  # in place of `urls`, if they differ in their options
    cores = usable_cores()  # that extraction and indexing may use

    def __init__(self, seeds: str = "seeds.txt", urls: list[str] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._seeds_file = seeds
        self._urls = urls
        self._extraction = ExtractionPool(self.backlog, self.cores)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        # `scrapy shell` never starts a crawl. `check`, `fetch` and `parse` replace `start` with their own.
        if crawler.crawling and not cls.start.__module__.startswith("scrapy."):
            config = read_config(crawler.settings)
            use_pipelines(crawler.settings)
            spider._open(config)
        return spider

    def _open(self, config: CrawlConfig) -> None:
        use_frontier(self.crawler.settings)
        self._run = self._open_run(config)
        self.services = self._run.services
        folders = (each for each in self._run.frontiers if isinstance(each, FolderFrontier))
        self._extraction.expect_files(sum(each.queue.lengths.total() for each in folders))
        self._fetcher, self._pending = self._run.fetcher, self._run.pending
        renderer, max_bytes = self._run.renderer, self.crawler.settings.getint("DOWNLOAD_MAXSIZE")
        renderer.resources.wake = partial(self.crawler.signals.send_catch_log, work_added)
        closing = partial(is_closing, self.crawler)
        self._rendering = PageRenderer(renderer, self._fetcher, self._run.store, closing, max_bytes)
        self.crawler.signals.connect(renderer.close, signals.spider_closed)
        self.crawler.signals.connect(self._run.tick, signals.spider_opened)
        self.crawler.signals.connect(self._on_idle, signals.spider_idle)
        self.crawler.signals.connect(self._on_error, signals.spider_error)
        self.crawler.signals.connect(self._on_closed, signals.spider_closed)

    @property
    def summary(self) -> Summary | None:
        """The run's summary; None until the crawl has closed."""
        return self._run.summary

    def _open_run(self, config: CrawlConfig) -> Run:
        seeds = seeds_in(self._seeds_file) if self._urls is None else self._urls
        return Run(config, list(self.groups) or named_groups(config, seeds), self._stop)

    def backlog(self) -> int:
        return sum(each.queued for each in self.services if isinstance(each, RunProgress))

    def closed(self, reason: str) -> None:
        self.crawler.stats.set_value("tse/extracted_in_workers", self._extraction.documents_in_workers)
        self._extraction.close()

    def _stop(self) -> None:
        closing = self.crawler.engine.close_spider_async(reason="failed", mode="fast")
        self._stopping = asyncio.ensure_future(closing)

    async def start(self) -> AsyncIterator[Any]:
        """Reparse the outdated pages before any request. The seeds are in the frontier already."""
        engine, reparser = self.crawler.engine, require(self.crawler, Reparser)
        engine.pause()
        try:
            for page in reparser.pages():
                response = page.response()
                if item := await reparser.reparse(page, partial(self.parse, response)):
                    await engine.scraper.start_itemproc_async(item, response=response)
                self.crawler.stats.inc_value("tse/reparsed")
                await asyncio.sleep(0)  # lets the commit, and any signal to stop, through
                if not engine.running:
                    break
        finally:
            engine.unpause()
        return
        yield

    async def parse(self, response: Response) -> list[Any]:
        """Read a page into one item. Its links go to the frontier when the item is saved.

        @url http://127.0.0.1:8471/
        @returns items 1 1
        @returns requests 0 0
        @scrapes url title description language sections alt_text links depth
        """
        content_type = header(response, "Content-Type")
        options = response.meta.get("options")
        selectors = Selectors(options.content, options.remove) if options else Selectors()
        document = RawDocument.of(response.url, response.body, content_type, all_headers(response), selectors)
        content = await self._extraction.extract(document)
        return [PageItem.of(response.url, content, response.meta.get("depth", 0))]

    async def receive(self, response: Response) -> list[Any]:
        """The callback of every request from the frontier, whatever the response's status."""
        fetch, responses = response.meta["fetch"], self._fetcher.responses
        if isinstance(fetch, PageFetch) and fetch.is_route:
            if not (shell := await self._rendering.shell_of(fetch, response)):
                return []
            response = shell
        if not self._fetcher.receive(fetch, response):
            return []
        try:
            output = await self.parse(
                response if response.url == fetch.url else response.replace(url=fetch.url)
            )
            fetch.frontier.url_filter.lift_robots_marks(output[0])
            served, output = output, await self._rendering.output_of(fetch, response, output, self.parse)
        except UnreadableError as error:
            self._fetcher.fail(fetch, FetchError(error.reason, str(error)))
            return []
        if not output:
            return []
        if output is not served:
            self.crawler.stats.inc_value("tse/rendered")
        # The links of a page are followed even if a pipeline damages its item.
        fetch.item = item = replace(output[0], sections=[*output[0].sections], links=[*output[0].links])
        if not self._fetcher.filter_item(fetch, item):
            return []
        save, skip = partial(responses.save, fetch), partial(responses.skip_page, fetch, item)
        self._pending[fetch.url] = PendingPage(fetch.raw, save, skip)
        return output

    def receive_failure(self, failure: Failure) -> None:
        request = failure.request  # type: ignore[attr-defined]
        error = error_of_exception(failure.value or Exception())
        if request.meta.get("proxy") and error.backs_off:
            error = error._replace(detail=f"{error.detail} (through the proxy)")
        self._fetcher.fail(request.meta["fetch"], error)

    def _on_error(self, response: Response | None, failure: Failure) -> None:
        """A callback or a spider middleware has failed. The fetch must end, or its host would stay busy."""
        fetch = response.meta.get("fetch") if isinstance(response, Response) else None
        if fetch and fetch.is_open:
            self._run.abandon(fetch, repr(failure.value)[:200])

    def _on_idle(self) -> None:
        if has_work := self._run.find_more_work():
            self.crawler.signals.send_catch_log(work_added)
        if has_work or self._run.stays_open:
            raise DontCloseSpider

    def _on_closed(self) -> None:
        with self._run.commits.atomic():
            for outcome, count in self._run.store.urls.outcomes().items():
                self.crawler.stats.set_value(f"tse/urls/{outcome}", count)
        self._run.close()
