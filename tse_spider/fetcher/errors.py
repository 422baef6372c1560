"""Classifies a failed request: its status in url_status.py, and whether to retry it."""

import re
from typing import NamedTuple

from scrapy import exceptions
from scrapy.core.downloader.handlers.http11 import TunnelError
from scrapy.http import Response

from tse_spider.fetcher.headers import retry_after

_OVERLOADED = (429, 502, 503, 504)
_TLS_SIGNS = ("OpenSSL", "VerificationError", "CertificateError")


class FetchError(NamedTuple):
    status: str
    detail: str
    retries: float = 0  # as a multiple of RETRY_TIMES
    backs_off: bool = False  # the fault may be the server's, so its host is slowed down
    retry_after: float = 0
    ends_login: bool = False  # signing in failed, so no page of the site can be fetched


class RefusedError(exceptions.IgnoreRequest):
    """One of TSE's downloader middlewares refused a request. The arguments are its status and detail."""


def error_of_status(response: Response) -> FetchError:
    status, detail = response.status, f"HTTP {response.status}"
    if status in (404, 410):
        return FetchError("not-found", detail)
    if status in (401, 403):
        return FetchError("login", detail)
    if status == 407:
        return _proxy_refusal(status)
    if status in (204, 402, 451):
        return FetchError("unavailable", detail)
    if status in _OVERLOADED:
        return FetchError("server-error", detail, 3, backs_off=True, retry_after=retry_after(response))
    if status >= 500 or status == 408:
        return FetchError("server-error", detail, 1)
    return FetchError("http-error", detail)


def _proxy_refusal(status: int) -> FetchError:
    """It says nothing about the page."""
    if status == 407:
        return FetchError("unreachable", "HTTP 407: the proxy wants a valid user and password")
    return FetchError("unreachable", f"HTTP {status}: no tunnel was opened", 1, backs_off=True)


def error_of_exception(error: BaseException) -> FetchError:
    match error:
        case RefusedError():
            return FetchError(*error.args)
        case exceptions.DownloadCancelledError():
            return FetchError("too-large", "the body is past DOWNLOAD_MAXSIZE")
        case exceptions.IgnoreRequest() if "DOWNLOAD_MAXSIZE" in str(error):
            return FetchError("too-large", "the decompressed body is past DOWNLOAD_MAXSIZE")
        case exceptions.IgnoreRequest():
            return FetchError("ignored", "a downloader middleware raised IgnoreRequest")
        case exceptions.DecompressionError():
            return FetchError("damaged", "the body cannot be decompressed")
        case TunnelError() if status := re.search(r"'status': (\d+)", str(error)):
            return _proxy_refusal(int(status[1]))
        case exceptions.DownloadTimeoutError():
            return FetchError("timeout", "no complete response in time", 0.5, backs_off=True)
        case exceptions.CannotResolveHostError():
            return FetchError("unreachable", "the host name is unknown", 1, backs_off=True)
        case exceptions.DownloadConnectionRefusedError():
            return FetchError("unreachable", "the connection was refused", 1, backs_off=True)
        case exceptions.DownloadFailedError() if any(sign in str(error) for sign in _TLS_SIGNS):
            return FetchError("tls", "the TLS handshake failed, or the certificate is not trusted")
        case exceptions.DownloadFailedError() | exceptions.ResponseDataLossError():
            return FetchError("unreachable", "the connection was dropped", 1, backs_off=True)
    return FetchError("unreachable", f"the request failed ({type(error).__name__})", 1, backs_off=True)
