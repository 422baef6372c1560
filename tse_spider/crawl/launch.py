"""Running the spider to its end, for `tse crawl` and `scrapy crawl tse` alike."""

import asyncio
import gc
from typing import Any

from scrapy.crawler import CrawlerProcessBase

from search.errors import TseError, UsageError
from search.terminal import say
from tse_spider.spiders.tse import TseSpider

_COLLECTION_THRESHOLDS = (20_000, 20, 100)


def launch(process: CrawlerProcessBase, **arguments: Any) -> int:
    """Returns the exit status, or raises what kept the crawl from starting or stopped it."""
    crawler = process.create_crawler(TseSpider)
    crawling = process.crawl(crawler, **arguments)
    # Parsing makes many short-lived objects; without this, the collector keeps scanning every module.
    gc.freeze()
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    process.start()
    gc.freeze()  # and the last collection, at exit, would scan all of them again
    if isinstance(crawling, asyncio.Task) and crawling.done() and not crawling.cancelled():
        try:
            crawling.result()
        except (ValueError, ImportError) as error:  # how Scrapy refuses a setting
            raise UsageError(str(error)) from error
    run = getattr(crawler.spider, "run", None)
    if run and run.failure:
        raise run.failure
    if not run or not run.summary:
        raise TseError("the crawl was cut off; the same command resumes it")
    for line in run.summary.lines:
        say(line)
    return 0 if run.summary.succeeded else 1
