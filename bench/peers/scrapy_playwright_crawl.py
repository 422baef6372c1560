"""Scrapy with scrapy-playwright on a docsify site: `python -m bench.peers.scrapy_playwright_crawl URL OUT N`.

It is tuned for this site: it keeps hash routes apart, loads no images, fonts or styles, waits only for the
article's heading, and has N pages open at once. It saves each page's text, and builds no index.
"""

import sys

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy_playwright.page import PageMethod

from tse_spider.rendering.installation import find_chromium


class Docsify(Spider):
    name = "docsify"

    async def start(self):
        self.seen = {f"{self.url}#/"}
        yield self.request(self.url)

    def request(self, url):
        drawn = PageMethod("wait_for_selector", "article h1", state="attached")
        meta = {
            "playwright": True,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [drawn],
        }
        return Request(url, meta=meta, dont_filter=True)

    def parse(self, response):
        yield {"url": response.url, "text": " ".join(response.css("article ::text").getall())}
        for href in response.css("a[href^='#/']::attr(href)").getall():
            if (url := self.url + href.partition("?")[0]) not in self.seen:
                self.seen.add(url)
                yield self.request(url)


if __name__ == "__main__":
    from tse_spider.rendering.browser import FEATURES_FLAG

    url, output, pages = sys.argv[1:]
    process = CrawlerProcess(
        {
            "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
            "PLAYWRIGHT_LAUNCH_OPTIONS": {
                "executable_path": find_chromium(),
                "args": [FEATURES_FLAG, "--disable-gpu", "--disable-software-rasterizer"],  # as TSE has them
            },
            "PLAYWRIGHT_ABORT_REQUEST": lambda each: each.resource_type in ("image", "font", "stylesheet"),
            "PLAYWRIGHT_PROCESS_REQUEST_HEADERS": None,
            "PLAYWRIGHT_MAX_PAGES_PER_CONTEXT": int(pages),
            "CONCURRENT_REQUESTS_PER_DOMAIN": int(pages),
            "DOWNLOAD_DELAY": 0,
            "FEEDS": {output: {"format": "jsonlines", "overwrite": True}},
            "LOG_LEVEL": "ERROR",
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    process.crawl(Docsify, url=url)
    process.start()
