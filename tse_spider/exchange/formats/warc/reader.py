"""Reads the pages, revisits and redirects of a WARC file."""

import io
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import brotli
import zstandard
from warcio.bufferedreaders import BufferedReader, ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord, ArcWarcRecordLoader

from tse_spider.exchange.formats.warc import DEPTH_FIELD, lasting_headers
from tse_spider.exchange.formats.warc.framing import DamageError, OversizeError, frames
from tse_spider.exchange.records import (
    MAX_RECORD_BYTES,
    BadRecord,
    Capture,
    Record,
    Redirect,
    RevisitRecord,
    Skipped,
    depth_in,
)
from tse_spider.extract import format_of
from tse_spider.extract.strings import storable
from tse_spider.protocols.urls import canonical, origin, stored_url
from tse_spider.store.pages import RawResponse

_LOADER = ArcWarcRecordLoader(verify_http=False, arc2warc=False)
_MAX_CODINGS = 5
_INTERIM_STATUSES = ("100", "102", "103")  # the final response follows in the same record
_PERMANENT_REDIRECTS = ("301", "308")


def read_warc(name: str, file: io.BufferedReader) -> Iterator[Record]:
    for number, frame in enumerate(frames(file), start=1):
        place = f"{name}, record {number}"
        try:
            if isinstance(frame, DamageError):
                raise frame
            if record := _interpret(_load(frame)):
                yield record
        except OversizeError:
            yield Skipped("too-large")
        except DamageError as damage:
            yield BadRecord(place, str(damage))


def _load(frame: bytes) -> ArcWarcRecord:
    try:
        record = _LOADER.parse_record_stream(io.BytesIO(frame), known_format="warc")
        if _is_local_page(record):  # warcio reads the HTTP headers of web URLs only
            record.http_headers = _LOADER.http_parser.parse(record.raw_stream)
        while record.http_headers and record.http_headers.get_statuscode() in _INTERIM_STATUSES:
            record.http_headers = _LOADER.http_parser.parse(record.raw_stream)
        return record
    except (ArchiveLoadFailed, EOFError, AttributeError):  # the last for a response without a URL
        raise DamageError("the record's headers cannot be read") from None


def _is_local_page(record: ArcWarcRecord) -> bool:
    """Whether it is a folder's file, which an export writes as a response."""
    url = record.rec_headers.get_header("WARC-Target-URI", "")
    return url.startswith("file:///") and (record.content_type or "").startswith("application/http")


def _interpret(record: ArcWarcRecord) -> Record | None:
    """None for a record that is about the crawl, such as a request or a DNS lookup."""
    field = record.rec_headers.get_header
    written_url = field("WARC-Target-URI", "")
    has_page_url = written_url[:4].lower() == "http" or _is_local_page(record)
    if record.rec_type not in ("response", "resource", "revisit") or not has_page_url:
        return None
    if (url := stored_url(written_url)) is None:
        raise DamageError(f"{written_url[:100]!r} is not a URL")
    if url == f"{origin(url)}/robots.txt":
        return None
    http = record.http_headers
    if http and (status := http.get_statuscode()) not in ("200", "203", "304"):
        target = canonical(http.get_header("Location", ""), url) if status.startswith("3") else None
        if target and target != url:
            return Redirect(url, target, status in _PERMANENT_REDIRECTS)
        return Skipped("not-found" if status in ("404", "410") else "http-error")
    depth, fetched = depth_in(field(DEPTH_FIELD, "")) or 0, _time(field("WARC-Date", ""))
    if record.rec_type == "revisit" or (http and status == "304"):
        same_as = stored_url(field("WARC-Refers-To-Target-URI", "").strip("<>")) or url
        return RevisitRecord(url, same_as, depth, fetched)
    headers = http.headers if http else [("Content-Type", record.content_type or "")]
    raw = RawResponse(
        b"", [(storable(name), storable(value)) for name, value in lasting_headers(headers)], fetched
    )
    if format_of(url, raw.header("content-type"), raw.header("content-disposition")) is None:
        return Skipped("content-type")
    raw.body = _body(record, headers)
    return Capture(url, raw, depth, is_dated=True)


def _time(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise DamageError("the record has no valid WARC-Date") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _body(record: ArcWarcRecord, headers: list[tuple[str, str]]) -> bytes:
    """The payload, with its codings undone in the reverse of the order in which they were applied."""
    body: bytes = record.raw_stream.read()
    codings = [
        coding.strip().lower()
        for wanted in ("content-encoding", "transfer-encoding")
        for name, value in headers
        if name.lower() == wanted
        for coding in value.split(",")
    ]
    for coding in reversed(codings[-_MAX_CODINGS:]):
        with suppress(brotli.error, zstandard.ZstdError):  # some archivers decode a body and keep its headers
            body = _decoded(body, coding, MAX_RECORD_BYTES + 1)
        if len(body) > MAX_RECORD_BYTES:
            raise OversizeError
    return body


def _decoded(body: bytes, coding: str, limit: int) -> Any:
    """Stops at about `limit` bytes. An unknown coding, such as `identity`, changes nothing."""
    match coding:
        case "chunked":
            return ChunkedDataReader(io.BytesIO(body)).read(limit)
        case "gzip" | "x-gzip" | "deflate":
            return BufferedReader(io.BytesIO(body), decomp_type=coding.removeprefix("x-")).read(limit)
        case "br":
            return brotli.Decompressor().process(body, output_buffer_limit=limit) or body
        case "zstd":
            return zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(limit)
    return body
