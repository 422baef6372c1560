"""Receives one response, with the signals, limits and errors of Scrapy's own HTTP handler."""

import asyncio
import logging
import time

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, DownloadFailedError, ResponseDataLossError, StopDownload
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.utils._download_handlers import check_stop_download, get_maxsize_msg, get_warnsize_msg
from twisted.python.failure import Failure
from twisted.web.iweb import UNKNOWN_LENGTH

from tse_spider.fetcher.connections import Connection
from tse_spider.fetcher.http_messages import (
    ChunkedDecoder,
    LengthDecoder,
    MalformedResponseError,
    ResponseHead,
    split_head,
)

logger = logging.getLogger(__name__)


class NoResponseError(DownloadFailedError):
    """The connection closed before a byte of the response came."""


class Transfer:
    """`ended` is done when `response` may be called, or holds the error. A size of 0 is no limit."""

    def __init__(
        self, crawler: Crawler, request: Request, connection: Connection, max_size: int, warn_size: int
    ) -> None:
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.surplus: bytes | None = None  # what came after the whole response
        self.head: ResponseHead | None = None
        self._crawler = crawler
        self._request = request
        self._connection = connection
        self._max_size = max_size
        self._warn_size = warn_size
        self._began = time.monotonic()
        self._unparsed = b""
        self._headers = Headers()
        self._body: list[bytes] = []
        self._size = 0
        self._flags: list[str] = []
        self._stop: StopDownload | None = None

    def feed(self, data: bytes) -> None:
        if self.ended.done():
            self.surplus = self.surplus if self.surplus is None else data
            return
        try:
            if self.head is None:
                self.head, data = split_head(self._unparsed + data, self._request.method)
                if self.head is None:
                    self._unparsed = data
                    return
                self._on_head(self.head)
            self.surplus = self._decoder.feed(data)
            if self.surplus is not None:
                self.ended.set_result(None)
        except StopDownload as stop:
            self._stop = stop
            self._flags.append("download_stopped")
            self.ended.set_result(None)
        except MalformedResponseError as error:
            self.ended.set_exception(DownloadFailedError(str(error)))
        except DownloadCancelledError as error:
            logger.warning(error)
            self.ended.set_exception(error)

    def _on_head(self, head: ResponseHead) -> None:
        self._request.meta["download_latency"] = time.monotonic() - self._began
        self._peer = self._connection.certificate, self._connection.ip_address
        dict.update(self._headers, head.headers)  # they are normalised already
        self._decoder = (
            ChunkedDecoder(self._on_data) if head.is_chunked else LengthDecoder(self._on_data, head.length)
        )
        length = UNKNOWN_LENGTH if head.length is None else head.length
        self._send(signals.headers_received, headers=self._headers, body_length=length)
        self._check_size(head.length or 0, is_expected=True)

    def _on_data(self, data: bytes) -> None:
        self._body.append(data)
        self._size += len(data)
        self._send(signals.bytes_received, data=data)
        self._check_size(self._size, is_expected=False)

    def _send(self, signal: object, **arguments: object) -> None:
        if stop := check_stop_download(signal, self._crawler, self._request, **arguments):
            raise stop

    def _check_size(self, size: int, is_expected: bool) -> None:
        if 0 < self._max_size < size:
            message = get_maxsize_msg(size, self._max_size, self._request, expected=is_expected)
            raise DownloadCancelledError(message)
        if 0 < self._warn_size < size:
            logger.warning(get_warnsize_msg(size, self._warn_size, self._request, expected=is_expected))
            self._warn_size = 0

    def on_close(self, reason: Failure) -> None:
        if self.ended.done():
            return
        if self.head is None:
            self.ended.set_exception(
                (DownloadFailedError if self._unparsed else NoResponseError)(repr(reason))
            )
        elif self._decoder.may_end:
            self._flags += ["partial"] * (not self.head.is_chunked)
            self.ended.set_result(None)
        else:
            self.ended.set_exception(ResponseDataLossError())

    def response(self, url: str, *flags: str) -> Response:
        assert self.head is not None
        body = b"".join(self._body)
        certificate, ip_address = self._peer
        response = responsetypes.from_args(self._headers, url, body=body)(
            url,
            self.head.status,
            body=body,
            flags=[*self._flags, *flags],
            certificate=certificate,
            ip_address=ip_address,
            protocol=self.head.protocol,
        )
        response.headers = self._headers  # the constructor would normalise them again
        if self._stop and self._stop.fail:
            self._stop.response = response
            raise self._stop
        return response
