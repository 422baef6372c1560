"""The HTTP download handler. It parses leniently, trusts TSE's TLS roots and makes no hidden retries.

Scrapy's handler still opens each connection, with its TLS and proxy. The requests are sent here, since
Twisted's client costs as much as reading a short page.
"""

# ruff: noqa: N802 (the names are Twisted's)

import asyncio
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from OpenSSL import SSL
from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler, _ScrapyAgent
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError, ResponseDataLossError
from scrapy.http import Response
from scrapy.utils._download_handlers import get_proxy_headers, get_warnsize, wrap_twisted_exceptions
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet._sslverify import ClientTLSOptions
from twisted.internet.endpoints import connectProtocol
from twisted.internet.ssl import CertificateOptions, OpenSSLDefaultPaths
from twisted.web.client import URI, BrowserLikePolicyForHTTPS

from search.common.terminal import say
from tse_spider.fetcher.connections import Connection, ConnectionPool
from tse_spider.fetcher.http_messages import request_bytes
from tse_spider.fetcher.transfer import NoResponseError, Transfer

_URL = re.compile(r"(\w+)://(?:[^/?#]*@)?([^/?#]*)([^#]*)")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_DEFAULT_TIMEOUT = 10  # seconds, as in Scrapy


class _Route(NamedTuple):
    """Requests with equal routes can share a connection."""

    scheme: str
    host: str  # with its port
    proxy: str | None
    proxy_headers: tuple[tuple[str, str], ...]
    proxy_credentials: bytes | None
    bind_address: str


class PoliteDownloadHandler(HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._connections = ConnectionPool(
            self._pool_size_total, self._pool_size_per_host, self._keepalive_timeout
        )
        self._pool.retryAutomatically = False  # Twisted would repeat a request without its host's delay
        if crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            stock: Any = self._contextFactory
            self._contextFactory = _TlsPolicy(stock._get_cert_options_kwargs())

    async def download_request(self, request: Request) -> Response:
        if request.meta.get("body_file") or self._tls_verbose_logging:  # only Scrapy's client has these
            return await super().download_request(request)
        seconds = request.meta.get("download_timeout") or _DEFAULT_TIMEOUT
        deadline = asyncio.get_running_loop().time() + seconds
        route, message = self._prepare(request)
        try:
            if connection := self._connections.take(route):
                try:
                    return await self._exchange(connection, request, message, deadline)
                except NoResponseError:  # the server may have closed the idle connection just now
                    if not _may_repeat_at_once(request):
                        raise
            async with asyncio.timeout_at(deadline):
                connection = await self._connect(request, route, seconds)
            return await self._exchange(connection, request, message, deadline)
        except TimeoutError:
            raise DownloadTimeoutError(f"Getting {request.url} took longer than {seconds} seconds.") from None

    def _prepare(self, request: Request) -> tuple[_Route, bytes]:
        if not (parts := _URL.match(request.url)):
            raise ValueError(f"{request.url} names no host")
        scheme, host, target = parts[1].lower(), parts[2], parts[3]
        host = host.removesuffix(_DEFAULT_PORTS.get(scheme, ""))
        target = target if target.startswith("/") else f"/{target}"
        headers = dict(dict.items(request.headers))  # Scrapy's own `items` normalises every name again
        if b"Host" not in request.headers:
            headers[b"Host"] = [host.encode("ascii")]
        if not self._keepalive_timeout:
            headers[b"Connection"] = [b"close"]
        proxy, proxy_headers, credentials = request.meta.get("proxy"), get_proxy_headers(request), None
        if proxy and scheme == "https":  # the proxy sees only the request for the tunnel
            credentials = request.headers.get(b"Proxy-Authorization")
            headers = {name: v for name, v in headers.items() if name.lower() != b"proxy-authorization"}
        elif proxy:
            target = f"{scheme}://{host}{target}"
            for name, value in proxy_headers:
                headers[name.encode()] = [*headers.get(name.encode(), ()), value.encode()]
        route = _Route(scheme, host, proxy, proxy_headers, credentials, str(request.meta.get("bindaddress")))
        return route, request_bytes(request.method, target, headers, request.body)

    async def _connect(self, request: Request, route: _Route, seconds: float) -> Connection:
        stock = _ScrapyAgent(
            contextFactory=self._contextFactory, bindAddress=self._bind_address, crawler=self._crawler
        )
        agent: Any = stock._get_agent(request, seconds)
        origin = URI.fromBytes(f"{route.scheme}://{route.host}/".encode())  # type: ignore[no-untyped-call]
        connection = self._connections.new(route)
        with wrap_twisted_exceptions():
            endpoint = agent._getEndpoint(getattr(agent, "_proxyURI", origin))
            await maybe_deferred_to_future(connectProtocol(endpoint, connection))  # type: ignore[no-untyped-call]
        return connection

    async def _exchange(
        self, connection: Connection, request: Request, message: bytes, deadline: float
    ) -> Response:
        meta, url = request.meta, request.url.partition("#")[0]
        sizes = (
            meta.get("download_maxsize", self._default_maxsize),
            get_warnsize(meta, self._default_warnsize),
        )
        transfer = Transfer(self._crawler, request, connection, *sizes)
        connection.send(message, transfer)
        try:
            async with asyncio.timeout_at(deadline):
                await transfer.ended
        except (ResponseDataLossError, TimeoutError):
            if transfer.head is None or meta.get("download_fail_on_dataloss", self._fail_on_dataloss):
                raise
            return transfer.response(url, "dataloss")
        finally:
            if transfer.head and transfer.surplus == b"":
                self._connections.put_back(connection, transfer.head.keeps_alive)
            else:
                connection.abort()
        return transfer.response(url)

    async def close(self) -> None:
        self._connections.close()
        await super().close()


def _may_repeat_at_once(request: Request) -> bool:
    """Not if that could change the site, or would skip its host's delay."""
    fetch = request.meta.get("fetch")
    return request.method in ("GET", "HEAD") and (fetch is None or not fetch.site.host.gap)


class _TlsPolicy(BrowserLikePolicyForHTTPS):
    """Verifies certificates. All connections share one context, so the roots are loaded once."""

    def __init__(self, options: dict[str, Any]) -> None:
        roots: Any = TrustedRoots()
        self._options = CertificateOptions(trustRoot=roots, **options)

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:
        return ClientTLSOptions(self._options._makeTLSConnection, hostname.decode("ascii"))


class TrustedRoots(OpenSSLDefaultPaths):
    """Mozilla's public roots, with those of the system, SSL_CERT_FILE and SSL_CERT_DIR beside them."""

    def _addCACertsToContext(self, context: SSL.Context) -> None:
        import certifi

        context.set_default_verify_paths()
        context.load_verify_locations(certifi.where())
        for folder in filter(None, os.environ.get("SSL_CERT_DIR", "").split(os.pathsep)):
            for file in Path(folder).glob("*"):
                with suppress(SSL.Error):
                    context.load_verify_locations(file)
        try:
            if own := os.environ.get("SSL_CERT_FILE"):
                context.load_verify_locations(own)
        except SSL.Error:
            say(f"tse: SSL_CERT_FILE is ignored, because {own} is not a file of PEM certificates")
