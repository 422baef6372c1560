"""The three item pipelines. Each is a thin layer over code that imports use too."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, cast

import msgspec
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from tse_spider.extract.fingerprint import fingerprint
from tse_spider.fetcher.fetch_item import PageFetch
from tse_spider.items import PageItem
from tse_spider.spiders.tse import TseSpider
from tse_spider.store.blobs import check_storable

if TYPE_CHECKING:
    from itemadapter import ItemAdapter

# Seconds between commits of the index. Large batches cost less for each page, and leave less to merge.
LEAST_INDEX_INTERVAL = 2.0
MOST_INDEX_INTERVAL = 10.0
REST_PER_COMMIT = 10  # times as long as the last one took


class _RunPipeline:
    def __init__(self, crawler: Crawler) -> None:
        self.run = cast(TseSpider, crawler.spider).run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def fetch_of(self, page: PageItem) -> PageFetch:
        fetch = self.run.dispatcher.pages_in_flight.get(page.url)
        if fetch is None:
            raise ValueError(f"{page.url!r} is not being fetched; a pipeline must not change an item's url")
        return fetch


def as_page(item: Any) -> PageItem:
    """A user's pipeline may hand on any kind of item that has a page's fields."""
    if isinstance(item, PageItem):
        return item
    fields = _adapted(item).asdict()
    extra = {name: fields.pop(name) for name in list(fields) if name not in PageItem.__dataclass_fields__}
    page = msgspec.convert(fields, PageItem)
    page.extra |= extra
    return page


def _adapted(item: Any) -> "ItemAdapter":
    from itemadapter import ItemAdapter  # slow, as it imports every item library that is installed

    return ItemAdapter(item)


class FingerprintPipeline(_RunPipeline):
    """Drops an item whose content is stored under another URL, after recording it as a twin."""

    def process_item(self, item: Any) -> Any:
        page = as_page(item)
        fetch = self.fetch_of(page)
        assert fetch.raw is not None
        page.fingerprint = fingerprint(page, fetch.raw.body)
        if item is not page:
            _adapted(item)["fingerprint"] = page.fingerprint
        with self.run.step():
            keeper = self.run.store.pages.canonical_url_of(page.fingerprint)
            if keeper not in (None, page.url):
                self.run.responses.save(fetch, page)
        if not fetch.is_open:
            raise DropItem(f"{page.url} is a duplicate", log_level="DEBUG")
        return item


class SavingPipeline(_RunPipeline):
    """Commits the page, its links and the end of its visit together."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        components = [*crawler.settings["ITEM_PIPELINES"], *crawler.settings["SPIDER_MIDDLEWARES"]]
        self._may_be_altered = not all(str(each).startswith(__name__) for each in components)

    def process_item(self, item: Any) -> Any:
        page = as_page(item)
        fetch = self.fetch_of(page)
        if self._may_be_altered:
            check_storable(page)
        with self.run.step():
            self.run.responses.save(fetch, page)
        return item


class IndexingPipeline(_RunPipeline):
    """Has saved items indexed in batches, off the event loop.

    The indexer reads them from the store, so it also catches up on whatever a crash left out.
    """

    def open_spider(self) -> None:
        self._has_news = asyncio.Event()
        self._has_news.set()
        self._closing = asyncio.Event()
        self._worker = asyncio.create_task(self._work())

    def process_item(self, item: Any) -> Any:
        self._has_news.set()
        return item

    async def close_spider(self) -> None:
        self._closing.set()
        self._has_news.set()
        await self._worker

    async def _work(self) -> None:
        clock, rest = asyncio.get_running_loop().time, LEAST_INDEX_INTERVAL
        try:
            while await self._wait(rest):
                began = clock()
                self.run.commit()
                await asyncio.to_thread(self.run.indexer.catch_up)
                rest = max(
                    LEAST_INDEX_INTERVAL, min(REST_PER_COMMIT * (clock() - began), MOST_INDEX_INTERVAL)
                )
            self.run.commit()
            if not self.run.failure:
                await asyncio.to_thread(self.run.indexer.finish)
        except Exception as error:
            self.run.abort(error)

    async def _wait(self, rest: float) -> bool:
        """Returns False once the spider is closing."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._closing.wait(), rest)
        await self._has_news.wait()
        self._has_news.clear()
        return not self._closing.is_set()
