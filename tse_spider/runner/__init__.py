"""Runs the spider to its end, for `tse crawl` and `scrapy crawl tse` alike."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from scrapy.crawler import AsyncCrawlerProcess, CrawlerProcessBase
from scrapy.settings import Settings

from search.common.terminal import say
from search.common.wording import counted
from search.errors import TseError, UsageError
from tse_spider.crawl.config import read_config
from tse_spider.crawl.gc_settings import tune_gc
from tse_spider.crawl.seed_groups import SeedGroup, named_groups
from tse_spider.crawl.services import require
from tse_spider.crawl.site_specs import SiteSpec
from tse_spider.spiders.tse import TseSpider
from tse_spider.store.group_commit import GroupCommit

_CUT_OFF = "the crawl was cut off; the same command resumes it"
# The progress line and the summary take the place of Scrapy's log and statistics.
_QUIET = {"LOG_LEVEL": "ERROR", "TSE_PROGRESS": True, "LOGSTATS_INTERVAL": 0, "DOWNLOADER_STATS": False}

SpiderType = TypeVar("SpiderType", bound=TseSpider)


def command_settings(given: dict[str, object]) -> Settings:
    """The settings of a `tse` command."""
    settings = Settings()
    settings.setmodule("tse_spider.settings")
    settings.setdict(_QUIET)
    # Scrapy's logger would otherwise make two records for each page, only for the handler to drop them.
    settings["LOG_LEVELS"]["scrapy"] = given.get("LOG_LEVEL", settings["LOG_LEVEL"])
    if "LOG_LEVEL" not in given:
        del settings["EXTENSIONS_BASE"]["scrapy.extensions.corestats.CoreStats"]
    with _blaming_settings():
        settings.setdict(given, priority="cmdline")
    return settings


def groups_of(spec: SiteSpec, given: dict[str, object]) -> list[SeedGroup]:
    """The site's seeds with their options and credentials. The given settings win over the site's own."""
    return named_groups(read_config(command_settings((spec.settings or {}) | given)), list(spec.seeds))


def crawler_process(given: dict[str, object]) -> CrawlerProcessBase:
    settings = command_settings(given)
    with _blaming_settings():
        return AsyncCrawlerProcess(settings)


@contextmanager
def _blaming_settings() -> Iterator[None]:
    try:
        yield
    except (ValueError, ImportError) as error:
        raise UsageError(f"a setting is wrong: {error.__cause__ or error}") from error


def launch(process: CrawlerProcessBase, **arguments: Any) -> int:
    """Returns the exit status."""
    _check_feeds(process.settings)
    spider = run_spider(process, TseSpider, handles_signals=True, **arguments)
    if (summary := spider.summary) is None:
        raise TseError(_CUT_OFF)
    if reparsed := spider.crawler.stats.get_value("tse/reparsed"):
        say(f"Reparsed {counted(reparsed, 'stored page')}, because the extraction has changed.")
    return summary.report()


def _check_feeds(settings: Settings) -> None:
    """Fail now if a feed cannot be written. Scrapy would crawl on, and a refresh does not repeat items."""
    for name in map(str, settings.getdict("FEEDS")):
        path = Path(name)
        is_plain_path = ":" not in name and "%" not in name
        if is_plain_path and not path.is_fifo():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.open("ab").close()


def run_spider(
    process: CrawlerProcessBase, spider: type[SpiderType], *, handles_signals: bool, **arguments: Any
) -> SpiderType:
    """Raises the error that stopped the crawl, if any. Only a main thread can handle signals."""
    crawler = process.create_crawler(spider)
    crawling = process.crawl(crawler, **arguments)
    tune_gc()
    process.start(install_signal_handlers=handles_signals)
    tune_gc()  # or the last collection, at exit, would scan all that the crawl has imported
    if isinstance(crawling, asyncio.Task) and crawling.done() and not crawling.cancelled():
        try:
            crawling.result()
        except (ValueError, ImportError) as error:  # how Scrapy refuses a setting
            raise UsageError(str(error)) from error
    if not isinstance(crawler.spider, spider):
        raise TseError(_CUT_OFF)
    if failure := require(crawler, GroupCommit).failure:
        raise failure
    return crawler.spider
