"""Runs `tse index --reparse` as a crawl that makes no request."""

from typing import Any

from scrapy import signals
from scrapy.http import Response

from search.errors import TseError
from tse_spider.crawl.config import CrawlConfig
from tse_spider.crawl.pending import PendingPages
from tse_spider.crawl.progress import PageCount
from tse_spider.crawl.reparse import Reparser, queue_all
from tse_spider.crawl.services import require
from tse_spider.runner import crawler_process, run_spider
from tse_spider.spiders.tse import TseSpider
from tse_spider.store import Store
from tse_spider.store.group_commit import GroupCommit


class ReparseSpider(TseSpider):
    """Passes every page of `store` through extraction and the pipelines, and makes no request."""

    store: Store
    progress: PageCount

    def _open(self, config: CrawlConfig) -> None:
        for name in ("DOWNLOAD_HANDLERS", "DOWNLOAD_HANDLERS_BASE"):
            self.crawler.settings[name].clear()
        self._given = config.given
        commits, pending = GroupCommit(self.store, self._stop), PendingPages()
        self.services = [self.store, commits, pending, Reparser(self.store, commits, pending)]
        # By then, the pipelines have loaded.
        self.crawler.signals.connect(self._queue_pages, signals.spider_opened)
        self.crawler.signals.connect(commits.close, signals.spider_closed)

    def _queue_pages(self) -> None:
        pipelines = self.crawler.settings["ITEM_PIPELINES"].copy_to_dict()
        with require(self.crawler, GroupCommit).atomic():
            queue_all(self.store, str(pipelines), self._given)

    async def parse(self, response: Response) -> list[Any]:
        self.progress.update(self.crawler.stats.get_value("tse/reparsed", 0))
        return await super().parse(response)


def reparse(store: Store, given: dict[str, object], is_shard: bool) -> tuple[int, int]:
    """`tse index --reparse` on one store. Returns how many pages were reparsed, and how many failed."""
    # Several shards may take turns in one process, and Twisted's reactor cannot be started twice.
    process = crawler_process(given | {"TWISTED_REACTOR_ENABLED": not is_shard})
    with PageCount("Reparsed", is_wanted=not is_shard) as progress:
        spider = run_spider(
            process, ReparseSpider, handles_signals=not is_shard, store=store, progress=progress
        )
    crawler = spider.crawler
    if not require(crawler, Reparser).is_done:
        raise TseError("the reparse was stopped; the same command resumes it")
    return crawler.stats.get_value("tse/reparsed", 0), require(crawler, Reparser).failures
