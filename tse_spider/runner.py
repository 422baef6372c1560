"""Running the spider to its end, for `tse crawl` and `scrapy crawl tse` alike."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, CrawlerProcessBase
from scrapy.settings import Settings

from search.common.terminal import say
from search.errors import TseError, UsageError
from tse_spider.crawl.garbage import collect_less
from tse_spider.crawl.run import Run
from tse_spider.spiders.tse import TseSpider

_CUT_OFF = "the crawl was cut off; the same command resumes it"
# The progress line and the summary take the place of Scrapy's log and statistics.
_QUIET = {"LOG_LEVEL": "ERROR", "TSE_PROGRESS": True}
_UNUSED_EXTENSIONS = ("scrapy.extensions.corestats.CoreStats", "scrapy.extensions.logstats.LogStats")


def command_settings(given: dict[str, object]) -> Settings:
    """Those of `tse crawl`."""
    settings = Settings()
    settings.setmodule("tse_spider.settings")
    settings.setdict(_QUIET)
    # Scrapy's logger would otherwise make two records for each page, only for the handler to drop them.
    settings["LOG_LEVELS"]["scrapy"] = given.get("LOG_LEVEL", settings["LOG_LEVEL"])
    settings["EXTENSIONS_BASE"].update(dict.fromkeys(_UNUSED_EXTENSIONS))
    with _blaming_settings():
        settings.setdict(given, priority="cmdline")
    return settings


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
    summary = run_spider(process, TseSpider, signals=True, **arguments).summary
    if summary is None:
        raise TseError(_CUT_OFF)
    for line in summary.lines:
        say(line)
    return 0 if summary.succeeded else 1


def _check_feeds(settings: Settings) -> None:
    """Scrapy would crawl on without a file that it cannot write, and a refresh does not repeat items."""
    for name in map(str, settings.getdict("FEEDS")):
        path = Path(name)
        is_plain_path = ":" not in name and "%" not in name
        if is_plain_path and not path.is_fifo():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.open("ab").close()


def run_spider(
    process: CrawlerProcessBase, spider: type[TseSpider], *, signals: bool, **arguments: Any
) -> Run:
    """Raises what kept the crawl from starting or stopped it. Only a main thread can handle `signals`."""
    crawler = process.create_crawler(spider)
    crawling = process.crawl(crawler, **arguments)
    collect_less()
    process.start(install_signal_handlers=signals)
    collect_less()  # or the last collection, at exit, would scan all that the crawl has imported
    if isinstance(crawling, asyncio.Task) and crawling.done() and not crawling.cancelled():
        try:
            crawling.result()
        except (ValueError, ImportError) as error:  # how Scrapy refuses a setting
            raise UsageError(str(error)) from error
    run: Run | None = getattr(crawler.spider, "run", None)
    if run is None:
        raise TseError(_CUT_OFF)
    if run.failure:
        raise run.failure
    return run
