"""How connections are made: only to addresses that the guard allows, and once for each request."""

# ruff: noqa: N802, N803 (the names are Twisted's)

from collections.abc import Sequence
from typing import Any, Self, cast
from urllib.parse import urlsplit
from urllib.request import getproxies

from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.resolver import CachingHostnameResolver
from twisted.internet.interfaces import IHostResolution, IResolutionReceiver
from twisted.web._newclient import HTTPParser
from twisted.web.client import URI
from zope.interface import implementer  # type: ignore[import-untyped]

from search.common.loopback import is_localhost
from tse_spider.fetcher.address_guard import AddressGuard
from tse_spider.spiders.tse import TseSpider

MAX_HEADER_BYTES = 256 * 1024  # of one line; Twisted's 16 KiB is less than some sites' security policies


def _request_target(uri: Any) -> bytes:
    params, query = uri.params and b";" + uri.params, uri.query and b"?" + uri.query
    return bytes((uri.path or b"/") + params + query)


# Twisted's own goes through urlunparse, which in recent Pythons turns the path //a into ////a.
URI.originForm = property(_request_target)  # type: ignore[assignment]
HTTPParser.MAX_LENGTH = MAX_HEADER_BYTES


class PoliteDownloadHandler(HTTP11DownloadHandler):
    """Keeps Twisted from asking again at once when a connection drops, unless the host is owed no gap."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._closing_hosts: set[str] = set()
        self._unpooled = HTTP11DownloadHandler(crawler)
        self._unpooled._pool.persistent = False

    async def download_request(self, request: Request) -> Response:
        slot, fetch = request.meta["download_slot"], request.meta.get("fetch")
        if slot in self._closing_hosts:
            return await self._unpooled.download_request(request)
        self._pool.retryAutomatically = fetch is None or not fetch.site.host.gap
        response = await super().download_request(request)
        if response.protocol == "HTTP/1.0":  # such a server hangs up after each answer, without saying so
            self._closing_hosts.add(slot)
        return response


class GuardedResolver(CachingHostnameResolver):
    """Twisted connects only to what this returns, so no DNS answer can differ between check and use."""

    _crawler: Crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler, reactor: Any) -> Self:
        resolver = super().from_crawler(crawler, reactor)
        resolver._crawler = crawler
        return resolver

    def resolveHostName(
        self,
        resolutionReceiver: IResolutionReceiver,
        hostName: str,
        portNumber: int = 0,
        addressTypes: Sequence[Any] | None = None,
        transportSemantics: str = "TCP",
    ) -> IHostResolution:
        guard = cast(TseSpider, self._crawler.spider).run.guard
        if self._is_proxy(hostName):
            guard.exempt(hostName)
        receiver: Any = _GuardedReceiver(resolutionReceiver, hostName, guard)
        name = "localhost" if is_localhost(hostName) else hostName
        return super().resolveHostName(receiver, name, portNumber, addressTypes, transportSemantics)

    def _is_proxy(self, name: str) -> bool:
        uses_proxies = self._crawler.settings.getbool("HTTPPROXY_ENABLED")
        return uses_proxies and any(urlsplit(proxy).hostname == name for proxy in getproxies().values())


def _is_ipv6(address: str) -> bool:
    """These go last: Twisted waits 0.3 s before it tries another address, even after a refusal."""
    return ":" in address


@implementer(IResolutionReceiver)
class _GuardedReceiver:
    def __init__(self, receiver: Any, name: str, guard: AddressGuard) -> None:
        self._receiver = receiver
        self._name = name
        self._guard = guard
        self._answers: dict[str, Any] = {}

    def resolutionBegan(self, resolution: IHostResolution) -> None:
        self._receiver.resolutionBegan(resolution)

    def addressResolved(self, address: Any) -> None:
        self._answers[address.host] = address

    def resolutionComplete(self) -> None:
        for allowed in self._guard.allowed(self._name, sorted(self._answers, key=_is_ipv6)):
            self._receiver.addressResolved(self._answers[allowed])
        self._receiver.resolutionComplete()
