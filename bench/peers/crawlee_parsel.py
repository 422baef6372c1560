"""Crawlee's ParselCrawler, which extracts and saves each page's text, and builds no index.

Arguments: URL FOLDER [MAX_PAGES].
"""

import asyncio
import itertools
import os
import re
import sys
from pathlib import Path

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler, ParselCrawlingContext
from crawlee.storage_clients import MemoryStorageClient

_NOT_HTML = re.compile(r".*\.(txt|md|pdf|png|svg|gif|jpg|zip|gz)$")


async def crawl(url: str, folder: str, limit: int | None) -> None:
    os.environ["CRAWLEE_LOG_LEVEL"] = "ERROR"
    Path(folder, "pages").mkdir(parents=True)
    # Its queue in memory is faster than its default one, on disk.
    crawler = ParselCrawler(
        storage_client=MemoryStorageClient(),
        max_requests_per_crawl=limit,
        concurrency_settings=ConcurrencySettings(min_concurrency=8, desired_concurrency=8),
    )

    @crawler.router.default_handler
    async def save(context: ParselCrawlingContext) -> None:
        words = context.selector.xpath("//body//text()[not(ancestor::script or ancestor::style)]").getall()
        Path(folder, "pages", str(next(numbers))).write_text(f"{context.request.url}\n{' '.join(words)}")
        await context.enqueue_links(exclude=[_NOT_HTML])

    numbers = itertools.count()
    await crawler.run([url])


if __name__ == "__main__":
    asyncio.run(crawl(sys.argv[1], sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else None))
