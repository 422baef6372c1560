"""Writes HTTP/1.1 requests, and parses every response that curl reads. Twisted's parser refuses many."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from twisted.web.http_headers import Headers, InvalidHeaderName

MAX_HEAD_BYTES = 1 << 20  # some sites' Content-Security-Policy alone has 100 KB

HeaderValues = dict[bytes, list[bytes]]

_STATUS_LINE = re.compile(rb"HTTP/(\d)(?:\.(\d))?[^\S\n]+(\d{3})", re.IGNORECASE)
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_FOLD = re.compile(rb"\r?\n(?=[ \t])")
_CHUNK_SIZE = re.compile(rb"[0-9a-f]+(?![^\s;])", re.IGNORECASE)
_REQUEST_LINE = re.compile(r"[-!#$%&'*+.^`|~\w]+ [!-~]+", re.ASCII)
_OTHER_HOP_BY_HOP = (b"Keep-Alive", b"TE", b"Trailers", b"Upgrade", b"Proxy-Connection")


class MalformedResponseError(Exception):
    pass


class ResponseHead(NamedTuple):
    protocol: str
    status: int
    headers: HeaderValues  # without those that concern only the connection
    length: int | None  # of the body; None if it is chunked, or lasts until the connection closes
    is_chunked: bool
    keeps_alive: bool


@lru_cache(1024)
def _header_name(written: bytes) -> bytes | None:
    """In its usual letter case. None if it is not a valid name."""
    try:
        return next(Headers({written.strip(): [b""]}).getAllRawHeaders())[0]
    except InvalidHeaderName:
        return None


def request_bytes(method: str, target: str, headers: Mapping[bytes, list[bytes]], body: bytes) -> bytes:
    if not _REQUEST_LINE.fullmatch(start := f"{method} {target}"):
        raise ValueError(f"{start!r} is not a valid request")
    lines = [f"{start} HTTP/1.1".encode()]
    for written, values in headers.items():
        if (name := _header_name(written)) is None:
            raise InvalidHeaderName(written)
        for value in values:
            lines.append(name + b": " + b" ".join(value.splitlines()))
    if body or method in ("POST", "PUT"):
        lines.append(b"Content-Length: %d" % len(body))
    return b"\r\n".join([*lines, b"", body])


def split_head(data: bytes, method: str) -> tuple[ResponseHead | None, bytes]:
    """The head of the final response and what follows it, or else None and the bytes to try again with."""
    while end := _END_OF_HEAD.search(data := data.lstrip()):
        head, data = _parse_head(data[: end.start()], method), data[end.end() :]
        if not 100 <= head.status < 200:
            return head, data
    if len(data) > MAX_HEAD_BYTES or (b"\n" in data and not _STATUS_LINE.match(data)):
        raise MalformedResponseError("the head is too long, or is not HTTP")
    return None, data


def _parse_head(text: bytes, method: str) -> ResponseHead:
    if not (status_line := _STATUS_LINE.match(text)):
        raise MalformedResponseError("the response is not HTTP")
    major, minor, status = map(int, status_line.groups(b"0"))
    headers: HeaderValues = {}
    for line in _FOLD.sub(b"", text).split(b"\n")[1:]:
        written, colon, value = line.partition(b":")
        if colon and (name := _header_name(written)):
            headers.setdefault(name, []).append(value.strip().replace(b"\r", b" "))
    # A server of HTTP/1.0 closes the connection without saying so.
    keeps_alive = b"close" not in _take_tokens(headers, b"Connection") and (major, minor) != (1, 0)
    codings = _take_tokens(headers, b"Transfer-Encoding")
    for coding in codings:
        if coding in (b"gzip", b"x-gzip", b"deflate"):
            headers.setdefault(b"Content-Encoding", []).append(coding)
    for name in _OTHER_HOP_BY_HOP:
        headers.pop(name, None)
    is_chunked, length = b"chunked" in codings, None
    if method == "HEAD":
        is_chunked, length = False, 0
    else:
        lengths = _take_tokens(headers, b"Content-Length")
        if status in (204, 304):
            is_chunked, length = False, 0
        elif not is_chunked:  # the greatest, since a smaller one would cut the page
            numbers = [int(each[:30]) for each in lengths if each.removeprefix(b"+").isdigit()]
            length = max(numbers, default=None)
        if length is not None:
            headers = {b"Content-Length": [b"%d" % length], **headers}
    return ResponseHead(f"HTTP/{major}.{minor}", status, headers, length, is_chunked, keeps_alive)


def _take_tokens(headers: HeaderValues, name: bytes) -> list[bytes]:
    values = headers.pop(name, None)
    return [token.strip() for token in b",".join(values).lower().split(b",")] if values else []


class LengthDecoder:
    """Passes on a body of a known length, or one that lasts until the connection closes."""

    def __init__(self, on_data: Callable[[bytes], None], length: int | None) -> None:
        self._on_data = on_data
        self._left = length

    @property
    def may_end(self) -> bool:
        """Whether the body is whole if the connection closes now."""
        return not self._left

    def feed(self, data: bytes) -> bytes | None:
        """Once the body is complete, returns the bytes that follow it."""
        part = data[: self._left]
        if part:
            self._on_data(part)
        if self._left is not None:
            self._left -= len(part)
        return data[len(part) :] if self._left == 0 else None


class ChunkedDecoder:
    """Decodes a chunked body. Accepts padded sizes, any extension, bare line feeds and a missing trailer."""

    def __init__(self, on_data: Callable[[bytes], None]) -> None:
        self.may_end = False  # the last chunk has come
        self._on_data = on_data
        self._partial_line = b""
        self._left_in_chunk = 0

    def feed(self, data: bytes) -> bytes | None:
        """Once the body is complete, returns the bytes that follow it."""
        data, start = self._partial_line + data, 0
        while start < len(data):
            if self._left_in_chunk:
                chunk = data[start : start + self._left_in_chunk]
                start += len(chunk)
                self._left_in_chunk -= len(chunk)
                self._on_data(chunk)
            elif end := data.find(b"\n", start) + 1:
                line, start = data[start:end].strip(), end
                if self.may_end and not line:
                    return data[start:]
                if line and not self.may_end:
                    self._start_chunk(line)
            else:
                break
        self._partial_line = data[start:]
        if len(self._partial_line) > MAX_HEAD_BYTES:
            raise MalformedResponseError("a chunk's size line is too long")
        return None

    def _start_chunk(self, line: bytes) -> None:
        if not (size := _CHUNK_SIZE.match(line)):
            raise MalformedResponseError("a chunk's size is not a number")
        self._left_in_chunk = int(size[0], 16)
        self.may_end = not self._left_in_chunk
