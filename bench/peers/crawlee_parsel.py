"""Crawlee's ParselCrawler, which extracts and saves each page's text, and builds no index.

Arguments: URL FOLDER.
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

from bench.peers import NOT_HTML

_NOT_HTML = re.compile(f".*{NOT_HTML}")


async def crawl(url: str, folder: str) -> None:
    os.environ["CRAWLEE_LOG_LEVEL"] = "ERROR"
    Path(folder, "pages").mkdir(parents=True)
    # Its queue in memory is faster than its default one, on disk.
    crawler = ParselCrawler(
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(min_concurrency=8, desired_concurrency=8),
    )

    @crawler.router.default_handler
    async def save(context: ParselCrawlingContext) -> None:
        words = context.selector.xpath("//body//text()[not(ancestor::script or ancestor::style)]").getall()
        Path(folder, "pages", str(next(numbers))).write_text(f"{context.request.url}\n{' '.join(words)}")
        await context.enqueue_links(include=[directory], exclude=[_NOT_HTML])

    numbers = itertools.count()
    directory = re.compile(re.escape(url[: url.rindex("/") + 1]))
    await crawler.run([url])


if __name__ == "__main__":
    asyncio.run(crawl(sys.argv[1], sys.argv[2]))
