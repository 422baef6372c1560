"""Scrapy's HTTP handler, with lenient parsing, TSE's TLS roots and no hidden retries."""

# ruff: noqa: N802 (the names are Twisted's)

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from OpenSSL import SSL
from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.internet._sslverify import ClientTLSOptions
from twisted.internet.ssl import CertificateOptions, OpenSSLDefaultPaths
from twisted.web.client import BrowserLikePolicyForHTTPS

from search.common.terminal import say
from tse_spider.fetcher.lenient_http import patch_twisted


class PoliteDownloadHandler(HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        patch_twisted()
        if crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            stock: Any = self._contextFactory
            self._contextFactory = _TlsPolicy(stock._get_cert_options_kwargs())

    async def download_request(self, request: Request) -> Response:
        # Twisted repeats a request at once if a reused connection drops. That would skip the host's delay.
        fetch = request.meta.get("fetch")
        self._pool.retryAutomatically = fetch is None or not fetch.site.host.gap
        return await super().download_request(request)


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
