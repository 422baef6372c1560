"""Textbook Scrapy: a CrawlSpider, SHA-1 deduplication, a file for each page and a stock Whoosh writer.

Arguments: 'URL ...' FOLDER [SETTING=VALUE ...].
"""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy.crawler import CrawlerProcess
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule
from whoosh import index
from whoosh.analysis import StemmingAnalyzer
from whoosh.fields import ID, TEXT, Schema

Item = dict[str, Any]


class Fingerprint:
    def open_spider(self) -> None:
        self.seen: set[str] = set()

    def process_item(self, item: Item) -> Item:
        digest = hashlib.sha1(item["text"].encode()).hexdigest()
        if digest in self.seen:
            raise DropItem("duplicate")
        self.seen.add(digest)
        return item


class Save:
    def process_item(self, item: Item) -> Item:
        name = hashlib.sha1(item["url"].encode()).hexdigest()
        (Path(sys.argv[2], "pages") / name).write_bytes(item["url"].encode() + b"\n" + item["body"])
        return item


class Index:
    def open_spider(self) -> None:
        analyzer = StemmingAnalyzer()
        schema = Schema(url=ID(stored=True), title=TEXT(analyzer, stored=True), text=TEXT(analyzer))
        self.writer = index.create_in(sys.argv[2], schema).writer(limitmb=256)

    def process_item(self, item: Item) -> Item:
        self.writer.add_document(url=item["url"], title=item["title"], text=item["text"])
        return item

    def close_spider(self) -> None:
        self.writer.commit()


class Textbook(CrawlSpider):
    name = "textbook"
    rules = (Rule(LinkExtractor(deny=r"\.(txt|md)$"), callback="parse_start_url", follow=True),)

    def parse_start_url(self, response: Response, **_: Any) -> Iterator[Item]:
        if b"html" in (response.headers.get("Content-Type") or b""):
            words = response.xpath("//body//text()[not(ancestor::script or ancestor::style)]").getall()
            title = response.css("title::text").get("")
            yield {"url": response.url, "title": title, "text": " ".join(words), "body": response.body}


def main() -> None:
    Path(sys.argv[2], "pages").mkdir(parents=True, exist_ok=True)
    settings: dict[str, Any] = {
        "ITEM_PIPELINES": {Fingerprint: 100, Save: 200, Index: 300},
        "ROBOTSTXT_OBEY": True,
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
    process = CrawlerProcess(settings | dict(pair.split("=", 1) for pair in sys.argv[3:]))
    urls = sys.argv[1].split()
    process.crawl(Textbook, start_urls=urls, allowed_domains={urlsplit(url).hostname for url in urls})
    process.start()


if __name__ == "__main__":
    main()
