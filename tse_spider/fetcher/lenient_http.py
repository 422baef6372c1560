"""Patches Twisted's HTTP client so that it reads every response that curl reads.

Twisted offers no way to replace its parser, so pyproject.toml bounds its version.
"""

# ruff: noqa: N802 (the names are Twisted's)

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from twisted.web._newclient import HTTPClientParser
from twisted.web.client import URI
from twisted.web.http import _DataLoss
from twisted.web.http_headers import InvalidHeaderName

MAX_LINE_BYTES = 256 * 1024  # Twisted's 16 KiB is less than some sites' Content-Security-Policy

_STATUS_LINE = re.compile(rb"\s*HTTP/(\d)(?:\.(\d))?\s+(\d{3})", re.IGNORECASE)
_CHUNK_SIZE = re.compile(rb"[0-9a-f]+(?![^\s;])", re.IGNORECASE)
_parser: Any = HTTPClientParser
_strict_status, _strict_header = _parser.statusReceived, _parser.headerReceived
_strict_end_of_headers = _parser.allHeadersReceived


def patch_twisted() -> None:
    _parser.MAX_LENGTH = MAX_LINE_BYTES
    _parser.statusReceived = _status_received
    _parser.headerReceived = _header_received
    _parser.allHeadersReceived = _all_headers_received
    _parser._transferDecoders = {b"chunked": ChunkedDecoder}
    URI.originForm = property(_request_target)  # type: ignore[assignment]


def _request_target(uri: Any) -> bytes:
    """Twisted's own goes through urlunparse, which in recent Pythons turns the path //a into ////a."""
    params, query = uri.params and b";" + uri.params, uri.query and b"?" + uri.query
    return bytes((uri.path or b"/") + params + query)


def _status_received(parser: Any, line: bytes) -> None:
    if status := _STATUS_LINE.match(line):
        line = b"HTTP/%b.%b %b" % status.groups(b"0")
    _strict_status(parser, line)
    if line.startswith(b"HTTP/1.0"):  # such a server closes the connection without saying so
        parser.connHeaders.addRawHeader(b"Connection", b"close")
    parser._partialHeader = [b":"]  # a nameless header, for an indented first line to continue


def _header_received(parser: Any, name: bytes, value: bytes) -> None:
    if name:
        with suppress(InvalidHeaderName):
            _strict_header(parser, name.strip(), value)


def _all_headers_received(parser: Any) -> None:
    """Rewrite the headers that frame the body into the only forms that Twisted accepts."""
    headers = parser.connHeaders

    def take(name: bytes) -> list[bytes]:
        values = headers.getRawHeaders(name, ())
        headers.removeHeader(name)
        return [token.strip().lower() for value in values for token in value.split(b",")]

    if b"close" in take(b"Connection"):
        headers.addRawHeader(b"Connection", b"close")
    if lengths := [int(each) for each in take(b"Content-Length") if each.removeprefix(b"+").isdigit()]:
        headers.addRawHeader(b"Content-Length", b"%d" % max(lengths))  # a smaller one would cut the page
    for coding in take(b"Transfer-Encoding"):
        if coding == b"chunked":
            headers.addRawHeader(b"Transfer-Encoding", coding)
        elif coding in (b"gzip", b"x-gzip", b"deflate"):
            parser.headers.addRawHeader(b"Content-Encoding", coding)
    _strict_end_of_headers(parser)


class ChunkedDecoder:
    """Decodes a chunked body. Accepts padded sizes, any extension, bare line feeds and a missing trailer."""

    def __init__(self, on_data: Callable[[bytes], None], on_end: Callable[[bytes], None]) -> None:
        self._on_data = on_data
        self._on_end = on_end
        self._partial_line = b""
        self._left_in_chunk = 0
        self._has_last_chunk = False

    def dataReceived(self, data: bytes) -> None:
        data, start = self._partial_line + data, 0
        while start < len(data):
            if self._left_in_chunk:
                chunk = data[start : start + self._left_in_chunk]
                start += len(chunk)
                self._left_in_chunk -= len(chunk)
                self._on_data(chunk)
            elif end := data.find(b"\n", start) + 1:
                line, start = data[start:end].strip(), end
                if self._has_last_chunk and not line:
                    self._on_end(data[start:])
                    return
                if line and not self._has_last_chunk:
                    self._start_chunk(line)
            else:
                break
        self._partial_line = data[start:]
        if len(self._partial_line) > MAX_LINE_BYTES:
            raise ValueError("a chunk's size line is too long")

    def _start_chunk(self, line: bytes) -> None:
        if not (size := _CHUNK_SIZE.match(line)):
            raise ValueError("a chunk's size is not a number")
        self._left_in_chunk = int(size[0], 16)
        self._has_last_chunk = not self._left_in_chunk

    def noMoreData(self) -> None:
        if not self._has_last_chunk:
            raise _DataLoss
