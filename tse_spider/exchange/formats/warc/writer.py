"""Writes the store as WARC: a response for each page and redirect, and a revisit for each duplicate.

Links to redirects and duplicates count for their pages, so an import needs them to rank as the crawl did.
"""

import base64
import gzip
import hashlib
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import IO

from tse_spider.exchange.formats.warc import DEPTH_FIELD, lasting_headers
from tse_spider.store import Store
from tse_spider.store.pages import StoredPage

COMPRESSION = 3  # warcio's writer always takes 9, the slowest
_HTTP_RESPONSE = "application/http; msgtype=response"
_REVISIT_PROFILE = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
_REDIRECT_STATUS = {"moved": "301 Moved Permanently", "redirect": "302 Found"}
_LINE_BREAKS = re.compile(r"[\r\n]+")

Fields = Iterable[tuple[str, str]]


def write_warc(store: Store, pages: Iterable[StoredPage], output: IO[bytes], is_gzipped: bool) -> int:
    def write(record: bytes) -> None:
        output.write(gzip.compress(record, COMPRESSION, mtime=0) if is_gzipped else record)

    about = _lines([("software", f"tse/{version('tse')}"), ("format", "WARC File Format 1.1")])
    write(_record("warcinfo", time.time(), [("Content-Type", "application/warc-fields")], about))
    count = 0
    for count, page in enumerate(pages, start=1):  # noqa: B007
        write(_response(page))
    for record in _revisits(store):
        write(record)
    for record in _redirects(store):
        write(record)
    return count


def _response(page: StoredPage) -> bytes:
    body = page.raw.body
    fields = [*_about(page.item.url, page.item.depth), ("WARC-Payload-Digest", _digest(body))]
    return _record("response", page.raw.fetched, fields, _page_head(page) + body)


def _revisits(store: Store) -> Iterator[bytes]:
    for duplicate in store.urls.records("duplicate"):
        if duplicate.duplicate_of and (page := store.pages.at(duplicate.id)):
            fields = [
                *_about(duplicate.url, duplicate.depth),
                ("WARC-Profile", _REVISIT_PROFILE),
                ("WARC-Refers-To-Target-URI", duplicate.duplicate_of),
                ("WARC-Payload-Digest", _digest(page.raw.body)),
            ]
            yield _record("revisit", page.raw.fetched, fields, _page_head(page))


def _redirects(store: Store) -> Iterator[bytes]:
    for redirect in store.urls.records(*_REDIRECT_STATUS):
        if redirect.redirects_to:
            head = _head(_REDIRECT_STATUS[redirect.outcome], [("Location", redirect.redirects_to)], 0)
            fields = [*_about(redirect.url, redirect.depth), ("WARC-Payload-Digest", _digest(b""))]
            yield _record("response", time.time(), fields, head)


def _about(url: str, depth: int | None) -> Fields:
    return [("WARC-Target-URI", url), ("Content-Type", _HTTP_RESPONSE), (DEPTH_FIELD, str(depth or 0))]


def _page_head(page: StoredPage) -> bytes:
    return _head("200 OK", lasting_headers(page.raw.headers), len(page.raw.body))


def _head(status: str, headers: Fields, length: int) -> bytes:
    return f"HTTP/1.1 {status}\r\n".encode() + _lines([*headers, ("Content-Length", str(length))]) + b"\r\n"


def _record(kind: str, moment: float, fields: Fields, block: bytes) -> bytes:
    header = [
        ("WARC-Type", kind),
        ("WARC-Record-ID", f"<{uuid.uuid4().urn}>"),
        ("WARC-Date", f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"),
        *fields,
        ("WARC-Block-Digest", _digest(block)),
        ("Content-Length", str(len(block))),
    ]
    return b"".join([b"WARC/1.1\r\n", _lines(header), b"\r\n", block, b"\r\n\r\n"])


def _lines(fields: Fields) -> bytes:
    return "".join(_LINE_BREAKS.sub(" ", f"{name}: {value}") + "\r\n" for name, value in fields).encode()


def _digest(data: bytes) -> str:
    return "sha1:" + base64.b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()
