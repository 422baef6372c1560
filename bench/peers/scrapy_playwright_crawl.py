"""Scrapy with scrapy-playwright on a docsify site. The arguments are URL, OUTPUT, N and `new` or `reused`.

It is tuned for this site: it keeps hash routes apart, loads no images, fonts or styles, waits only for the
article's heading, and has N tabs open at once. Each page gets a new tab, as is usual, or a reused one in
which only the route changes. It saves each page's text, and builds no index.
"""

import sys

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy_playwright.page import PageMethod

from tse_spider.rendering.installation import find_chromium

IS_DRAWN = "(route) => document.querySelector('article h1 a')?.hash.startsWith(`${route}?`)"


class Docsify(Spider):
    name = "docsify"

    async def start(self):
        self.seen, self.waiting, self.free_tabs = {"#/"}, [], [None] * (self.tabs - 1)
        yield self.request("#/", None)

    def request(self, route, tab):
        meta = {
            "playwright": True,
            "playwright_page": tab,
            "playwright_include_page": self.reuses,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod("wait_for_function", IS_DRAWN, arg=route)],
        }
        return Request(self.url + route, meta=meta, dont_filter=True)

    def parse(self, response):
        yield {"url": response.url, "text": " ".join(response.css("article ::text").getall())}
        routes = {href.partition("?")[0] for href in response.css("a[href^='#/']::attr(href)").getall()}
        self.waiting += routes - self.seen
        self.seen |= routes
        self.free_tabs.append(response.meta["playwright_page"] if self.reuses else None)
        while self.waiting and self.free_tabs:
            yield self.request(self.waiting.pop(), self.free_tabs.pop())


if __name__ == "__main__":
    from tse_spider.rendering.browser import FEATURES_FLAG

    url, output, tabs, way = sys.argv[1:]
    process = CrawlerProcess(
        {
            "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
            "PLAYWRIGHT_LAUNCH_OPTIONS": {
                "executable_path": find_chromium(),
                "args": [FEATURES_FLAG, "--disable-gpu", "--disable-software-rasterizer"],  # as TSE has them
            },
            "PLAYWRIGHT_ABORT_REQUEST": lambda each: each.resource_type in ("image", "font", "stylesheet"),
            "PLAYWRIGHT_PROCESS_REQUEST_HEADERS": None,
            "PLAYWRIGHT_MAX_PAGES_PER_CONTEXT": int(tabs),
            "CONCURRENT_REQUESTS_PER_DOMAIN": int(tabs),
            "DOWNLOAD_DELAY": 0,
            "FEEDS": {output: {"format": "jsonlines", "overwrite": True}},
            "LOG_LEVEL": "ERROR",
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    process.crawl(Docsify, url=url, tabs=int(tabs), reuses=way == "reused")
    process.start()
