"""The three item pipelines, and the item processor that makes all pipelines one transaction."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import msgspec
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager
from scrapy.statscollectors import StatsCollector

from tse_spider.crawl.components import has_user_item_code
from tse_spider.crawl.pending import PendingPages
from tse_spider.crawl.services import require
from tse_spider.extract.fingerprint import fingerprint
from tse_spider.indexing.batches import Batches
from tse_spider.indexing.indexer import Indexer
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.group_commit import GroupCommit
from tse_spider.store.pages import Pages
from tse_spider.store.records import storable_copy

if TYPE_CHECKING:
    from itemadapter import ItemAdapter

pass_ended = object()  # a signal: a pass has changed pages and ended, and the run goes on


class FingerprintPipeline:
    """Sets the item's fingerprint, and marks it as a duplicate if another URL has the same one.

    A duplicate is dropped only after the last pipeline, because its URL may become the canonical one.
    """

    def __init__(self, pending: PendingPages, pages: Pages, stats: StatsCollector) -> None:
        self._pending = pending
        self._pages = pages
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(require(crawler, PendingPages), require(crawler, Store).pages, crawler.stats)

    def process_item(self, item: Any) -> Any:
        page = _as_page(item)
        pending = self._pending[page.url]
        page.fingerprint = fingerprint(page, pending.raw.body, page.url)
        if item is not page:
            _adapted(item)["fingerprint"] = page.fingerprint
        canonical = self._pages.canonical_url_of(self._pages.fingerprint_of(page))
        pending.is_duplicate = canonical not in (None, page.url)
        self._stats.inc_value(f"tse/fingerprint/{'duplicate' if pending.is_duplicate else 'unique'}")
        return item


class SavingPipeline:
    """Saves the item as it is now, with its bytes and links. The commit waits for the later pipelines."""

    def __init__(self, pending: PendingPages, stats: StatsCollector, *, trusts_links: bool) -> None:
        self._trusts_links = trusts_links
        self._pending = pending
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            require(crawler, PendingPages), crawler.stats, trusts_links=not has_user_item_code(crawler)
        )

    def process_item(self, item: Any) -> Any:
        page = _as_page(item)
        if self._trusts_links:  # they are most of the cost of a copy
            page = page.copy()
            links, page.links = page.links, []
            page = storable_copy(page)
            page.links = links
        else:
            page = storable_copy(page)
        self._pending[page.url].on_accepted.append(partial(self._save, page))
        return item

    def _save(self, page: PageItem) -> None:
        self._pending.pop(page.url).save(page)
        self._stats.inc_value("tse/saved")


class IndexingPipeline:
    """Collects saved items in batches, and has each batch indexed in a thread.

    The indexer reads the pages from the store, so it also catches up on whatever a crash left out.
    """

    def __init__(self, crawler: Crawler) -> None:
        spider: Any = crawler.spider
        indexer, self._commits = require(crawler, Indexer), require(crawler, GroupCommit)
        self._crawler = crawler
        self._pending = require(crawler, PendingPages)
        self._embedder = indexer.embedder
        self._batches = Batches(require(crawler, Store), indexer, self._commits, spider.backlog, spider.cores)
        crawler.signals.connect(self._batches.finish_soon, pass_ended)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open_spider(self) -> None:
        self._worker = asyncio.create_task(self._batches.run(self._on_commit))

    def process_item(self, item: Any) -> Any:
        url = _url_of(item)
        if (pending := self._pending.get(url)) and not pending.is_duplicate:
            pending.on_accepted.append(partial(self._batches.add, url))
        return item

    async def close_spider(self) -> None:
        self._batches.close()
        await self._worker
        await asyncio.to_thread(self._embedder.stop)
        if self._crawler.crawling and not self._commits.failure:  # it was not interrupted
            self._embedder.start()
        while self._embedder.is_busy and self._crawler.crawling:
            await asyncio.sleep(0.05)

    def _on_commit(self, pages: int) -> None:
        self._crawler.stats.inc_value("tse/indexed", pages)
        self._embedder.start(threads=1)


class AtomicItemProcessor(ItemPipelineManager):
    """Commits a page only if every pipeline accepts its item. Otherwise it records why it is skipped."""

    async def process_item_async(self, item: Any) -> Any:
        assert self.crawler is not None
        pages, commits = require(self.crawler, PendingPages), require(self.crawler, GroupCommit)
        url = _url_of(item)
        if (pending := pages.get(url)) is None:
            return await super().process_item_async(item)
        try:
            item = await super().process_item_async(item)
        except Exception as error:
            status, detail = (
                ("dropped", str(error)) if isinstance(error, DropItem) else ("error", repr(error))
            )
            self.crawler.stats.inc_value(f"tse/skipped/{status}")
            with commits.atomic():
                pages.pop(url).skip(status, detail[:200])
            raise
        with commits.atomic():
            for action in pending.on_accepted:
                action()
            if url in pages:
                pages.pop(url).skip("error", "it never reached the saving pipeline")
        if pending.is_duplicate:
            raise DropItem(f"{url} is a duplicate", log_level="DEBUG")
        return item


def _as_page(item: Any) -> PageItem:
    """A user's pipeline may pass on any kind of item that has a page's fields."""
    if isinstance(item, PageItem):
        return item
    fields = _adapted(item).asdict()
    extra = {name: fields.pop(name) for name in list(fields) if name not in PageItem.__dataclass_fields__}
    page = msgspec.convert(fields, PageItem)
    page.extra |= extra
    return page


def _url_of(item: Any) -> str:
    with suppress(TypeError):  # it is not an item
        return str(item.url if isinstance(item, PageItem) else _adapted(item).get("url"))
    return ""


def _adapted(item: Any) -> "ItemAdapter":
    from itemadapter import ItemAdapter  # slow, as it imports every item library that is installed

    return ItemAdapter(item)
