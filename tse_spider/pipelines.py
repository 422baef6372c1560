"""The three item pipelines, and the item processor that makes all pipelines one transaction."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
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
from tse_spider.indexing.indexer import Indexer
from tse_spider.items import PageItem
from tse_spider.profiles import ProfileUpdate
from tse_spider.protocols.urls import origin
from tse_spider.store import Store
from tse_spider.store.group_commit import GroupCommit
from tse_spider.store.pages import Pages
from tse_spider.store.records import storable_copy

if TYPE_CHECKING:
    from itemadapter import ItemAdapter

# Seconds between commits of the index. Large batches cost less for each page, and leave less to merge.
LEAST_INDEX_INTERVAL = 2.0
MOST_INDEX_INTERVAL = 10.0
REST_PER_COMMIT = 10  # times as long as the last commit took
WORTH_WAITING = 3.0  # for the end of a crawl, whose last commit would only merge this one's pages again
LEAST_COSTLY_BATCH = 100  # pages
PROFILED_AT = (100, 1000)  # pages of a site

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

    The indexer reads the pages from the store, so it also catches up on whatever a crash left out. Given
    a second core, it works ahead: it takes pages between commits, so that few are left when the crawl ends.
    """

    def __init__(
        self,
        pending: PendingPages,
        store: Store,
        indexer: Indexer,
        commits: GroupCommit,
        stats: StatsCollector,
        is_crawling: Callable[[], bool],
        backlog: Callable[[], int],
        cores: int,
    ) -> None:
        self._is_crawling = is_crawling
        self._backlog = backlog
        self._pending = pending
        self._store = store
        self._indexer = indexer
        self._commits = commits
        self._stats = stats
        self._has_spare_core = cores > 1
        self._works_ahead = False
        self._batch = 0  # pages since the last commit
        self._untaken = 0  # those that the indexer has not been given
        self._pages_by_site = Counter[str]()
        self._sites_to_profile: list[str] = []
        self._wake = asyncio.Event()
        self._is_closing = False
        self._finishes = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        indexer, commits = require(crawler, Indexer), require(crawler, GroupCommit)
        store, pending = require(crawler, Store), require(crawler, PendingPages)
        spider: Any = crawler.spider
        pipeline = cls(
            pending,
            store,
            indexer,
            commits,
            crawler.stats,
            lambda: crawler.crawling,
            spider.backlog,
            spider.cores,
        )
        crawler.signals.connect(pipeline.finish_soon, pass_ended)
        return pipeline

    def finish_soon(self) -> None:
        """Have the next batch update the profiles and the link signals, as the last one does."""
        self._finishes = True

    def open_spider(self) -> None:
        self._worker = asyncio.create_task(self._index_batches())

    def process_item(self, item: Any) -> Any:
        url = _url_of(item)
        if (pending := self._pending.get(url)) and not pending.is_duplicate:
            pending.on_accepted.append(partial(self._add, url))
        return item

    def _add(self, url: str) -> None:
        """A site is profiled early too, so that few of its pages must be indexed again at the end."""
        self._batch += 1
        self._untaken += 1
        self._pages_by_site[site := origin(url)] += 1
        if self._pages_by_site[site] in PROFILED_AT:
            self._sites_to_profile.append(site)
        if self._pages_by_site[site] == PROFILED_AT[-1]:  # before that, its profile changes too often
            self._works_ahead = self._has_spare_core
        if self._works_ahead and self._untaken >= LEAST_COSTLY_BATCH:
            self._wake.set()

    async def close_spider(self) -> None:
        self._is_closing = True
        self._wake.set()
        await self._worker
        embedder = self._indexer.embedder
        await asyncio.to_thread(embedder.stop)
        if self._is_crawling() and not self._commits.failure:  # it was not interrupted
            embedder.start()
        while embedder.is_busy and self._is_crawling():
            await asyncio.sleep(0.05)

    async def _index_batches(self) -> None:
        rest, is_last = LEAST_INDEX_INTERVAL, False
        while not (is_last or self._commits.failure):
            busy = await self._rest(rest)
            if self._batch >= LEAST_COSTLY_BATCH and self._backlog() * rest < self._batch * WORTH_WAITING:
                busy += await self._rest(WORTH_WAITING)
            is_last, batch, self._batch = self._is_closing, self._batch, 0
            finishes, self._finishes = is_last or self._finishes, False
            step = self._indexer.finish_refresh if finishes else self._indexer.catch_up
            busy += await self._run(step, profiles_all=finishes)
            if not self._commits.failure:
                self._stats.inc_value("tse/indexed", batch)
                self._indexer.embedder.start(threads=1)
            rest = max(LEAST_INDEX_INTERVAL, min(REST_PER_COMMIT * busy, MOST_INDEX_INTERVAL))

    async def _rest(self, seconds: float) -> float:
        """Wait for the next commit. Returns the seconds for which the indexer worked ahead meanwhile."""
        end, busy = time.monotonic() + seconds, 0.0
        while (left := end - time.monotonic()) > 0 and not self._is_closing:
            if self._works_ahead and self._untaken >= LEAST_COSTLY_BATCH:
                busy += await self._run(self._indexer.take_changes)
                continue
            self._wake.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), left)
        return busy

    async def _run(self, step: Callable[[], object], *, profiles_all: bool = False) -> float:
        """Update the profiles, and run a step of the indexer in a thread. Returns the seconds taken."""
        began, sites = time.monotonic(), self._sites_to_profile
        self._untaken, self._sites_to_profile = 0, []
        try:
            await self._update_profiles(None if profiles_all else sites)
            if not self._commits.failure:
                await asyncio.to_thread(step)
        except Exception as error:
            self._commits.abort(error)
        return time.monotonic() - began

    async def _update_profiles(self, sites: list[str] | None) -> None:
        """Commit, and update the profiles of these sites; None stands for all that have changed."""
        self._commits.commit()
        if sites != [] and not self._commits.failure:
            update = await asyncio.to_thread(self._learn_profiles, sites)
            with self._commits.atomic():
                update.save(self._store)
            self._commits.commit()

    def _learn_profiles(self, sites: list[str] | None) -> ProfileUpdate:
        with Store(self._store.data) as store, store.transaction():
            return ProfileUpdate.learn(store, self._indexer.last_change, sites, may_wait=True)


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
