"""Reading an answer's headers, and why a request brought no page, in the terms of fates.py."""

import string
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from scrapy import exceptions
from scrapy.http import Response

from tse_spider.urls import canonical

MAX_RETRY_AFTER = 24 * 3600

_OVERLOADED = (429, 502, 503, 504)
_TLS_SIGNS = ("OpenSSL", "VerificationError", "CertificateError")


class Trouble(NamedTuple):
    fate: str
    detail: str
    retries: float = 0  # as a multiple of RETRY_TIMES
    backs_off: bool = False  # it may be the server's trouble rather than the page's
    retry_after: float = 0


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def location_of(response: Response, base: str) -> str | None:
    """Bytes that are not ASCII go back to the server as they came, escaped."""
    location = response.headers.get("Location")
    return canonical(quote_from_bytes(location, string.punctuation + " "), base) if location else None


def trouble_of_status(response: Response) -> Trouble:
    status, detail = response.status, f"HTTP {response.status}"
    if status in (404, 410):
        return Trouble("not-found", detail)
    if status in (401, 403, 407):
        return Trouble("login", detail)
    if status in _OVERLOADED:
        return Trouble("server-error", detail, 3, backs_off=True, retry_after=_retry_after(response))
    if status >= 500 or status == 408:
        return Trouble("server-error", detail, 1)
    return Trouble("http-error", detail)


def _retry_after(response: Response) -> float:
    value = header(response, "Retry-After").strip()
    wait = 0.0
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(value)
        wait = mktime_tz(date) - time.time() if date else float(value)
    return min(wait, MAX_RETRY_AFTER) if wait > 0 else 0


def trouble_of_error(error: BaseException) -> Trouble:
    match error:
        case exceptions.DownloadCancelledError():
            return Trouble("too-large", "the body is past DOWNLOAD_MAXSIZE")
        case exceptions.IgnoreRequest() if "DOWNLOAD_MAXSIZE" in str(error):
            return Trouble("too-large", "the decompressed body is past DOWNLOAD_MAXSIZE")
        case exceptions.IgnoreRequest():
            return Trouble("unreachable", "a downloader middleware refused it")
        case exceptions.DecompressionError():
            return Trouble("damaged", "the body cannot be decompressed")
        case exceptions.DownloadTimeoutError():
            return Trouble("timeout", "no whole answer in time", 0.5, backs_off=True)
        case exceptions.CannotResolveHostError():
            return Trouble("unreachable", "the host name is unknown", 1, backs_off=True)
        case exceptions.DownloadConnectionRefusedError():
            return Trouble("unreachable", "the connection was refused", 1, backs_off=True)
        case exceptions.DownloadFailedError() if any(sign in str(error) for sign in _TLS_SIGNS):
            return Trouble("tls", "the TLS handshake failed, or the certificate is not trusted")
        case exceptions.DownloadFailedError() | exceptions.ResponseDataLossError():
            return Trouble("unreachable", "the connection was dropped", 1, backs_off=True)
    return Trouble("unreachable", f"the request failed ({type(error).__name__})", 1, backs_off=True)
