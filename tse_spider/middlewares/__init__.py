"""The downloader middlewares, in the order in which they see a request, and one spider middleware."""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError, NotConfigured, StopDownload
from scrapy.http import Headers, Response
from scrapy.http.cookies import CookieJar
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware
from scrapy.statscollectors import StatsCollector
from scrapy.utils.httpobj import urlparse_cached

from tse_spider.crawl.config import CrawlConfig
from tse_spider.crawl.services import require
from tse_spider.extract.registry import SIGNATURES, UNNAMED
from tse_spider.fetcher.address_guard import AddressGuard
from tse_spider.fetcher.dispatcher import Dispatcher
from tse_spider.fetcher.errors import RefusedError
from tse_spider.fetcher.fetch_item import PageFetch, Probe, RobotsFetch
from tse_spider.fetcher.headers import add_cookies, format_announced
from tse_spider.fetcher.proxies import Proxies
from tse_spider.fetcher.resolver import PinningResolver
from tse_spider.protocols.robots import MAX_ROBOTS_BYTES
from tse_spider.store.visit import Role

_SITEMAP_TYPES = ("xml", "gzip", "octet-stream")


class IdentityMiddleware:
    """Adds the default headers, the User-Agent and the contact to each request."""

    def __init__(self, config: CrawlConfig, settings: BaseSettings) -> None:
        agent = settings["USER_AGENT"]
        identity = {"User-Agent": f"{agent} (+mailto:{config.contact})", "From": config.contact}
        self._common = Headers(settings.getdict("DEFAULT_REQUEST_HEADERS"))
        self._common.update(identity if config.contact else {"User-Agent": agent})

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(require(crawler, CrawlConfig), crawler.settings)

    def process_request(self, request: Request) -> None:
        for name, values in dict.items(self._common):  # they are normalised already
            dict.setdefault(request.headers, name, values.copy())


class HostCookiesMiddleware:
    """Keeps one cookie jar for each host and port, in memory.

    Scrapy's own middleware shares cookies within a domain, and so downloads the list of public suffixes.
    """

    def __init__(self) -> None:
        self._jars: defaultdict[str, CookieJar] = defaultdict(CookieJar)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        require(crawler, Dispatcher)
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        if not request.meta.get("dont_merge_cookies"):
            self._add_from_jar(request)
        if cookies := request.meta.get("script_cookies"):
            add_cookies(request, cookies)

    def _add_from_jar(self, request: Request) -> None:
        if request.cookies:  # from a user's middleware
            self.process_response(
                request, Response(request.url, headers={"Set-Cookie": [*_cookies_of(request)]})
            )
        if (added := request.meta.get("jar_cookies")) and added == request.headers.get("Cookie"):  # a repeat
            del request.headers["Cookie"]
        if (jar := self._jars.get(urlparse_cached(request).netloc)) and "Cookie" not in request.headers:
            jar.add_cookie_header(request)
            request.meta["jar_cookies"] = request.headers.get("Cookie")

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers and not request.meta.get("dont_merge_cookies"):
            self._jars[urlparse_cached(request).netloc].extract_cookies(response, request)
        return response


def _cookies_of(request: Request) -> Iterator[str]:
    given: Any = request.cookies
    for pair in given.items() if isinstance(given, dict) else map(itemgetter("name", "value"), given):
        name, value = (each.decode() if isinstance(each, bytes) else each for each in pair)
        yield f"{name}={value}; Path=/"


class ProxyMiddleware:
    """Sets each request's proxy from the environment. Scrapy's own middleware then adds its credentials."""

    def __init__(self, proxies: Proxies, stats: StatsCollector) -> None:
        self._stats = stats
        self._proxies = proxies

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        require(crawler, Dispatcher)
        if not crawler.settings.getbool("HTTPPROXY_ENABLED") or not (proxies := Proxies()):
            raise NotConfigured
        return cls(proxies, crawler.stats)

    def process_request(self, request: Request) -> None:
        proxy = request.meta.setdefault("proxy", self._proxies.proxy_for(request.url))
        if proxy and proxy.lower().startswith("socks"):
            raise RefusedError("unreachable", "SOCKS proxies are not supported; see -s HTTPPROXY_ENABLED=0")
        if proxy:
            self._stats.inc_value("tse/download/proxied")


class AddressGuardMiddleware:
    """Looks up a request's host before any download handler sees it, and refuses non-public addresses.

    A proxy makes its own lookup, so a name that only the proxy knows is left to it.
    """

    def __init__(
        self, guard: AddressGuard, resolver: PinningResolver, stats: StatsCollector, *, is_pinned: bool
    ) -> None:
        self._stats = stats
        self._guard = guard
        self._resolver = resolver
        self._is_pinned = is_pinned
        self._checked: set[tuple[str, bool]] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        guard, settings = require(crawler, AddressGuard), crawler.settings
        from twisted.internet import reactor

        resolver = PinningResolver(reactor, settings.getint("REACTOR_THREADPOOL_MAXSIZE"))
        handlers = settings.getwithbase("DOWNLOAD_HANDLERS")
        is_ours = all(str(handlers[scheme]).startswith("tse_spider.") for scheme in ("http", "https"))
        return cls(guard, resolver, crawler.stats, is_pinned=is_ours)

    async def process_request(self, request: Request) -> None:
        name, is_proxied = key = urlparse_cached(request).hostname or "", bool(request.meta.get("proxy"))
        if key in self._checked:
            return
        found = await self._resolver.look_up(name)
        if not found and not is_proxied:
            raise CannotResolveHostError(name)
        allowed = self._guard.allowed(name, found)
        may_use_any = is_proxied or not self._is_pinned
        if allowed != found and (may_use_any or not allowed):
            raise self._refusal("its name leads to a non-public address")
        if allowed:
            self._resolver.pinned[name] = allowed
        self._checked.add(key)

    def process_response(self, request: Request, response: Response) -> Response:
        """Another download handler may have made a lookup of its own, with another result."""
        if not self._is_pinned and response.ip_address and not request.meta.get("proxy"):
            name = urlparse_cached(request).hostname or ""
            if not self._guard.allowed(name, [str(response.ip_address)]):
                raise self._refusal("the response came from a non-public address")
        return response

    def _refusal(self, detail: str) -> RefusedError:
        self._stats.inc_value("tse/download/private_address")
        return RefusedError("private-address", detail)


class UnwantedBodyMiddleware:
    """Stops a download if its type is not indexed, or if it is a robots.txt past the size limit."""

    def __init__(self, stats: StatsCollector) -> None:
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        require(crawler, Dispatcher)
        middleware = cls(crawler.stats)
        crawler.signals.connect(middleware.on_headers, signals.headers_received)
        crawler.signals.connect(middleware.on_bytes, signals.bytes_received)
        return middleware

    def process_response(self, request: Request, response: Response) -> Response:
        """Skip decompression for a redirect or an error, whose body is not used and may be broken."""
        if response.status >= 300:
            response.headers.pop("Content-Encoding", None)
        return response

    def on_headers(self, headers: Headers, body_length: object, request: Request) -> None:
        fetch = request.meta.get("fetch")
        if body_length == 0 or not isinstance(fetch, PageFetch | Probe):
            return
        format = format_announced(fetch.url, headers)
        if isinstance(fetch, Probe):
            self._stop()
        elif not _may_be_sitemap(fetch, headers):
            if format is None:
                self._stop()
            request.meta["needs_signature"] = format is UNNAMED and "Content-Encoding" not in headers

    def _stop(self) -> None:
        self._stats.inc_value("tse/download/stopped")
        raise StopDownload(fail=False)

    def on_bytes(self, data: bytes, request: Request) -> None:
        needs_signature = request.meta.pop("needs_signature", False)
        if needs_signature and not any(signature.startswith(data[:4]) for signature in SIGNATURES):
            self._stop()
        fetch = request.meta.get("fetch")
        if isinstance(fetch, RobotsFetch):
            request.meta.pop("download_maxsize", None)  # the usual limit applies to decompression
            fetch.received += len(data)
            if fetch.received > MAX_ROBOTS_BYTES:
                raise StopDownload(fail=False)


def _may_be_sitemap(fetch: PageFetch, headers: Headers) -> bool:
    content_type = (headers.get("Content-Type") or b"").decode("latin-1").lower()
    return fetch.visit.role != Role.PAGE and any(kind in content_type for kind in _SITEMAP_TYPES)


class ParentMiddleware(BaseSpiderMiddleware):
    """Notes which page a user's request came from, so that it has that page's seed and the next depth."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        require(crawler, Dispatcher)
        is_alone = len(crawler.settings["SPIDER_MIDDLEWARES"]) == 1
        # TSE's own spider yields no request.
        if is_alone and crawler.spidercls.parse.__module__ == "tse_spider.spiders.tse":
            raise NotConfigured
        return cls(crawler)

    def get_processed_request(self, request: Request, response: Response | None) -> Request:
        request.meta["parent_fetch"] = response and response.meta.get("fetch")
        return request
