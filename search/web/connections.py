"""Limits on the time and memory that a client's connection may take. Uvicorn has none of its own."""

import asyncio
import resource
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

TIMEOUT_SECONDS = 10.0  # to send a request, counted from connecting or from the previous response
MIN_READ_RATE = 50_000  # bytes a second; the client gets this much more time to read a large response
MAX_REQUEST_BYTES = 100_000
MAX_PIPELINED = 16  # requests on one connection that have no response yet
MAX_UNSENT_BYTES = 64 << 20  # of responses, over all connections


def max_connections() -> int:
    """Half of the limit on open files. The index and newly accepted connections need the rest."""
    return min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], 10_000) // 2


class WaitingConnections:
    """The connections of one process that wait for their client to send or to read, oldest first.

    When there are too many, or they hold too much, the oldest is closed. So a new visitor always gets in.
    """

    def __init__(self) -> None:
        self._limit = max_connections()
        self._timers: dict[asyncio.Transport, asyncio.TimerHandle] = {}
        self._unsent: dict[asyncio.Transport, int] = {}

    def add(self, transport: asyncio.Transport) -> None:
        """Start the client's time limit, or start it again."""
        self.discard(transport)
        unsent = transport.get_write_buffer_size()
        seconds = TIMEOUT_SECONDS + unsent / MIN_READ_RATE
        self._timers[transport] = asyncio.get_running_loop().call_later(seconds, self._abort, transport)
        if len(self._timers) > self._limit:
            self._abort(next(iter(self._timers)))
        if unsent:
            while self._unsent and unsent + sum(self._unsent.values()) > MAX_UNSENT_BYTES:
                self._abort(next(iter(self._unsent)))
            self._unsent[transport] = unsent

    def discard(self, transport: asyncio.Transport) -> None:
        self._unsent.pop(transport, None)
        if timer := self._timers.pop(transport, None):
            timer.cancel()

    def _abort(self, transport: asyncio.Transport) -> None:
        self.discard(transport)
        transport.abort()  # `close` would wait until the client has read everything


class LimitedProtocol(HttpToolsProtocol):
    """Uvicorn's HTTP protocol with the limits above. The server's own working time is not limited."""

    def __init__(self, waiting: WaitingConnections, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._waiting = waiting
        self._received = self._unanswered = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._waiting.add(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._waiting.discard(self.transport)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > MAX_REQUEST_BYTES:
            self.transport.abort()
        else:
            super().data_received(data)

    def on_headers_complete(self) -> None:
        self._unanswered += 1
        if self._unanswered > MAX_PIPELINED:
            self.transport.abort()
            raise ConnectionAbortedError  # stops the parser
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        super().on_message_complete()
        if self._unanswered and not self.transport.get_write_buffer_size():
            self._waiting.discard(self.transport)

    def on_response_complete(self) -> None:
        self._received, self._unanswered = 0, self._unanswered - 1
        self._waiting.add(self.transport)
        super().on_response_complete()
