"""Scrapy's scheduler and downloader for a crawl. The frontier and the host queue decide what is sent when."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any, Self

from scrapy import Request, signals
from scrapy.core.downloader import Downloader
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import maybeDeferred

from tse_spider.crawl.services import require
from tse_spider.fetcher.errors import FetchError
from tse_spider.fetcher.fetch_item import FetchItem, FileFetch, PageFetch, ResourceFetch
from tse_spider.fetcher.fetcher import Fetcher
from tse_spider.fetcher.files import file_response
from tse_spider.protocols.sitemaps import MAX_SITEMAP_BYTES
from tse_spider.protocols.urls import canonical, origin
from tse_spider.store.visit import Role

AUXILIARY_TIMEOUT = 15  # seconds, for robots.txt and probes
MAX_REPLACEMENTS = 20  # of one request, by downloader middlewares

work_added = object()  # a signal: URLs have joined the frontier while no request was being handled


def is_closing(crawler: Crawler) -> bool:
    """Whether the engine has stopped asking for requests."""
    slot = crawler.engine._slot
    return slot is None or bool(slot.closing)


class FrontierScheduler(BaseScheduler):
    """Makes a request for each fetch. Its `meta["fetch"]` is the FetchItem."""

    def __init__(self, crawler: Crawler, callback: Callable[..., Any], errback: Callable[..., Any]) -> None:
        self._crawler = crawler
        self._fetcher = require(crawler, Fetcher)
        self._callback = callback
        self._errback = errback
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        # Scrapy's cache would keep a 304, and serve it to a crawl that does not have the page.
        self._sends_validators = not crawler.settings.getbool("HTTPCACHE_ENABLED")
        self._unsent: deque[Request] = deque()  # replacements for requests that never left
        self._templates: dict[str, Request] = {}  # users' requests that wait in the frontier, by URL
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_time = inf
        crawler.signals.connect(self._wake_engine, work_added)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider: Any = crawler.spider
        return cls(crawler, spider.receive, spider.receive_failure)

    def close(self, reason: str) -> None:
        if self._alarm:
            self._alarm.cancel()

    def has_pending_requests(self) -> bool:
        return bool(self._unsent) or self._fetcher.has_work()

    def next_request(self) -> Request | None:
        if self._unsent:
            return self._unsent.popleft()
        if (fetch := self._fetcher.next_fetch()) is None:
            if self._fetcher.has_work():
                self._wake_at(self._fetcher.next_time())
            return None
        self._crawler.stats.inc_value("scheduler/dequeued")
        return fetch.replacement or self._request_for(fetch)

    def _request_for(self, fetch: FetchItem) -> Request:
        headers = {}
        meta = {"fetch": fetch, "verbatim_url": True, "download_slot": fetch.site.host.name}
        if isinstance(fetch, PageFetch):
            meta |= {"depth": fetch.visit.depth, "download_timeout": self._timeout}
            meta["options"] = fetch.frontier.options
            if fetch.visit.role == Role.SITEMAP:
                meta["download_maxsize"] = MAX_SITEMAP_BYTES
            stored = fetch.page_meta or fetch.frontier.listener.validators(fetch.visit)
            if stored and self._sends_validators:
                validators = {"If-None-Match": stored.etag, "If-Modified-Since": stored.last_modified}
                headers = {
                    name: value.encode("latin-1", "replace") for name, value in validators.items() if value
                }
        elif isinstance(fetch, ResourceFetch):
            url, method, forwarded, body, meta["script_cookies"] = fetch.resource
            meta["download_timeout"] = self._timeout
            return Request(
                url, self._callback, method, dict(forwarded), body, meta=meta, errback=self._errback
            )
        else:  # the body is cut short, which only works if it is not compressed
            meta |= {"download_timeout": min(AUXILIARY_TIMEOUT, self._timeout), "download_maxsize": 0}
            headers = {"Accept-Encoding": b"identity"}
        request = Request(fetch.url, self._callback, errback=self._errback, headers=headers, meta=meta)
        if template := self._templates.pop(fetch.url, None):
            for name in template.headers.keys() - {b"If-None-Match", b"If-Modified-Since"}:
                request.headers.setdefault(name, template.headers.getlist(name))
            request.meta.update(template.meta | meta)
        return request

    def enqueue_request(self, request: Request) -> bool:
        """Only a user's own component makes requests. They obey the same limits as links."""
        self._crawler.stats.inc_value("scheduler/enqueued")
        url, parent = canonical(request.url), request.meta.pop("parent_fetch", None)
        if original := request.meta.pop("replaces", None):
            self._replace(original, request, url)
        elif url:
            self._templates[url] = request
            self._fetcher.add_url(url, parent, request.meta.get("depth", 1))
        return url is not None

    def _replace(self, original: Request, request: Request, url: str | None) -> None:
        """A downloader middleware has returned `request` in place of `original`."""
        fetch = original.meta["fetch"]
        fetch.replacements += 1
        is_same_origin = url and origin(url) == fetch.site.origin
        if not is_same_origin:  # credentials and the proxy were chosen for the original's origin
            request = request.replace(
                headers={
                    name: v for name, v in request.headers.items() if original.headers.getlist(name) != v
                },
                meta={name: value for name, value in request.meta.items() if name not in original.meta},
            )
        if isinstance(fetch, PageFetch) and url != fetch.url:
            self._templates[url or ""] = request
            self._fetcher.redirect(fetch, url)
        elif fetch.replacements > MAX_REPLACEMENTS:
            self._fetcher.fail(
                fetch, FetchError("error", "a downloader middleware kept replacing its request")
            )
        else:
            meta = (original.meta if is_same_origin else self._request_for(fetch).meta) | request.meta
            meta.pop("replaces", None)
            fetch.replacement = request.replace(callback=self._callback, errback=self._errback, meta=meta)
            if fetch.was_sent:
                self._fetcher.repeat(fetch)
            else:
                self._unsent.append(fetch.replacement)

    def _wake_at(self, when: float) -> None:
        if when < self._alarm_time:
            if self._alarm:
                self._alarm.cancel()
            self._alarm_time = when
            self._alarm = asyncio.get_event_loop().call_later(when - time.monotonic(), self._wake_engine)

    def _wake_engine(self) -> None:
        """By itself, the engine asks for requests only after a response, or every five seconds."""
        self._alarm_time = inf
        if slot := self._crawler.engine._slot:
            slot.nextcall.schedule()


class FrontierDownloader(Downloader):
    """Leaves all waiting to the scheduler, and tells it which request a middleware's new request replaces."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._delay = 0
        self._max_file_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self.per_slot_settings = {}
        self.domain_concurrency = self.total_concurrency or self.domain_concurrency

    def fetch(self, request: Request) -> Any:  # type: ignore[override]
        if (fetch := request.meta.get("fetch")) is None:
            return super().fetch(request)
        if isinstance(fetch, FileFetch):
            return maybeDeferred(file_response, fetch, self._max_file_bytes)
        if isinstance(fetch, PageFetch) and fetch.is_route:  # the spider gets the route's document
            return maybeDeferred(Response, fetch.url)
        self.active.add(request)
        download: Any = deferred_from_coro(self._fetch(request, fetch))
        self._download_tasks[request] = download  # which a fast stop cancels
        return download.addBoth(self._end, request)

    async def _fetch(self, request: Request, fetch: FetchItem) -> Response | Request:
        result = await self.middleware.download_async(self._send, request)
        if isinstance(result, Request) and fetch.is_open:
            result.meta["replaces"] = request
        return result

    async def _send(self, request: Request) -> Response:
        """As Scrapy's downloader does, but with no slot to wait in."""
        await self._delay_request(request)
        request.meta["fetch"].was_sent = True
        notify = partial(self.signals.send_catch_log, request=request, spider=self.crawler.spider)
        notify(signals.request_reached_downloader)
        try:
            response = await self.handlers.download_request_async(request)
            notify(signals.response_downloaded, response=response)
            return response
        finally:
            notify(signals.request_left_downloader)

    def _end(self, result: object, request: Request) -> object:
        self.active.remove(request)
        return self._download_task_done(result, request)
