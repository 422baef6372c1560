"""Lets a Scrapy component ask its crawler for one part of the crawl by type, as `get_extension` does."""

from typing import TypeVar

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

Service = TypeVar("Service")


def require(crawler: Crawler, kind: type[Service]) -> Service:
    """Call it in `from_crawler`. Under a spider that has no such service, it turns the component off."""
    for service in getattr(crawler.spider, "services", ()):
        if isinstance(service, kind):
            return service
    raise NotConfigured
