"""Scrapy's scheduler, backed by the frontier on disk and the gate of each host."""

import asyncio
import time
from math import inf
from typing import Self, cast

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from tse_spider.fetcher.errors import FetchError
from tse_spider.fetcher.fetch_item import FetchItem, PageFetch
from tse_spider.frontier.visit import Role, Visit
from tse_spider.protocols.sitemaps import MAX_SITEMAP_BYTES
from tse_spider.protocols.urls import canonical
from tse_spider.spiders.tse import TseSpider

AUXILIARY_TIMEOUT = 15  # seconds, for robots.txt and probes


class FrontierScheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = cast(TseSpider, crawler.spider)
        self._run = self._spider.run
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_time = inf
        # The gate does all the waiting; the downloader would wait a second time.
        crawler.engine.downloader._delay = 0
        crawler.signals.connect(self._on_idle, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def close(self, reason: str) -> None:
        if self._alarm:
            self._alarm.cancel()

    def has_pending_requests(self) -> bool:
        return bool(self._run.dispatcher.host_queue) and not self._run.failure

    def next_request(self) -> Request | None:
        dispatcher, fetch = self._run.dispatcher, None
        if dispatcher.host_queue.next_time() <= time.monotonic():
            with self._run.step():
                fetch = dispatcher.next_fetch()
        if self._run.failure:
            return None
        if fetch is None:
            self._wake_at(dispatcher.host_queue.next_time())
            return None
        return self._request_for(fetch)

    def _request_for(self, fetch: FetchItem) -> Request:
        headers = {}
        meta = {"fetch": fetch, "verbatim_url": True, "download_slot": fetch.site.host.name}
        if isinstance(fetch, PageFetch):
            meta |= {"depth": fetch.visit.depth, "download_timeout": self._timeout}
            if fetch.visit.role == Role.SITEMAP:
                meta["download_maxsize"] = MAX_SITEMAP_BYTES
            if held := fetch.page_meta:
                validators = {"If-None-Match": held.etag, "If-Modified-Since": held.last_modified}
                headers = {
                    name: value.encode("latin-1", "replace") for name, value in validators.items() if value
                }
        else:  # the body is cut short, which only works if it is not compressed
            meta |= {"download_timeout": min(AUXILIARY_TIMEOUT, self._timeout), "download_maxsize": 0}
            headers = {"Accept-Encoding": b"identity"}
        spider = self._spider
        return Request(fetch.url, spider.receive, errback=spider.receive_failure, headers=headers, meta=meta)

    def enqueue_request(self, request: Request) -> bool:
        """Only a user's own component makes requests. Their URLs join the frontier, on the crawl's terms."""
        run, url, fetch = self._run, canonical(request.url), request.meta.get("fetch")
        if fetch and fetch.is_open:  # a downloader middleware put this request in place of ours
            if isinstance(fetch, PageFetch) and url != fetch.url:
                with run.step():
                    run.responses.redirect(fetch, url, "redirect")
            else:
                self._spider.fail_fetch(
                    fetch, FetchError("error", "a downloader middleware kept retrying it", 1)
                )
        elif url:
            frontier = run.frontiers[0]
            with run.step():
                frontier.add(
                    Visit(run.store.urls.ids[url], url, next(iter(frontier.url_filter.seeds)), 1), None
                )
                run.dispatcher.schedule_sites(frontier)
        return url is not None

    def _on_idle(self) -> None:
        if self._run.find_more_work():
            self._wake_at(time.monotonic())
            raise DontCloseSpider

    def _wake_at(self, when: float) -> None:
        if when < self._alarm_time:
            if self._alarm:
                self._alarm.cancel()
            self._alarm_time = when
            self._alarm = asyncio.get_event_loop().call_later(when - time.monotonic(), self.wake)

    def wake(self) -> None:
        """Left alone, the engine asks for requests only after an answer, or every five seconds."""
        self._alarm_time = inf
        if slot := self._crawler.engine._slot:
            slot.nextcall.schedule()
