"""Reads the headers of a response, and the cookies of a request."""

import string
import time
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote_from_bytes

from scrapy import Request
from scrapy.http import Headers, Response

from tse_spider.extract.registry import Format, format_of
from tse_spider.protocols.http_dates import timestamp
from tse_spider.protocols.urls import canonical

MAX_RETRY_AFTER = 24 * 3600


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def all_headers(response: Response) -> list[tuple[str, str]]:
    headers = dict.items(response.headers)  # Scrapy's own `items` normalises every name again
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, values in headers for value in values]


def cookie_pairs(cookie_header: str) -> list[tuple[str, str]]:
    parts = (part.strip().partition("=") for part in cookie_header.split(";"))
    return [(name, value) for name, _, value in parts if name]


def cookies_of(request: Request) -> list[tuple[str, str]]:
    return cookie_pairs((request.headers.get("Cookie") or b"").decode(errors="replace"))


def add_cookies(request: Request, cookies: Iterable[tuple[str, str]]) -> None:
    """A cookie that the request already has is not replaced."""
    names = dict(present := cookies_of(request))
    if added := [cookie for cookie in cookies if cookie[0] not in names]:
        request.headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in added + present)


def format_announced(url: str, headers: Headers) -> Format | None:
    names = ("Content-Type", "Content-Disposition")
    return format_of(url, *((headers.get(name) or b"").decode("latin-1") for name in names))


def robots_tags(response: Response) -> list[str]:
    return [value.decode("latin-1") for value in response.headers.getlist("X-Robots-Tag")]


def location_of(response: Response, base: str) -> str | None:
    """The canonical URL in Location. Bytes that are not ASCII are escaped, not decoded."""
    location = response.headers.get("Location")
    return canonical(quote_from_bytes(location, string.punctuation + " "), base) if location else None


def retry_after(response: Response) -> float:
    """The wait in seconds. A date is measured by the server's own clock, which may be far from ours."""
    value, wait = header(response, "Retry-After"), 0.0
    if until := timestamp(value):
        wait = until - (timestamp(header(response, "Date")) or time.time())
    else:
        with suppress(ValueError):
            wait = float(value)
    return min(wait, MAX_RETRY_AFTER) if wait > 0 else 0
