"""Connections to servers and proxies, and the pool that keeps them open between requests."""

# ruff: noqa: N802 (the names are Twisted's)

import asyncio
import time
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any, Protocol

from twisted.internet import protocol
from twisted.internet.ssl import Certificate
from twisted.python.failure import Failure


class Receiver(Protocol):
    def feed(self, data: bytes) -> None: ...
    def on_close(self, reason: Failure) -> None: ...


class Connection(protocol.Protocol):
    """Passes what arrives to its receiver. Bytes that no one asked for close it."""

    transport: Any

    def __init__(self, pool: "ConnectionPool", route: Hashable) -> None:
        self.route = route
        self.receiver: Receiver | None = None
        self._pool = pool
        self._end: Failure = protocol.connectionDone  # why it closed

    @cached_property
    def ip_address(self) -> IPv4Address | IPv6Address:
        return ip_address(self.transport.getPeer().host)

    @cached_property
    def certificate(self) -> Certificate | None:
        with suppress(AttributeError):  # it has no TLS
            return Certificate(self.transport.getPeerCertificate())  # type: ignore[no-untyped-call]
        return None

    def send(self, message: bytes, receiver: Receiver) -> None:
        self.receiver = receiver
        if self in self._pool.open:
            self.transport.write(message)
        else:
            receiver.on_close(self._end)

    def connectionMade(self) -> None:
        self._pool.open.add(self)

    def dataReceived(self, data: bytes) -> None:
        if self.receiver:
            self.receiver.feed(data)
        else:
            self.abort()

    def connectionLost(self, reason: Failure = protocol.connectionDone) -> None:
        self._end = reason
        self._pool.forget(self)
        if self.receiver:
            self.receiver.on_close(reason)

    def abort(self) -> None:
        self.receiver = None
        if self._pool.forget(self):
            self.transport.abortConnection()

    def close(self) -> None:
        self.receiver = None
        if self._pool.forget(self):
            self.transport.loseConnection()


class ConnectionPool:
    """A route is whatever decides where a connection leads. A `most_open` of 0 is no limit."""

    def __init__(self, most_open: int, most_idle_per_route: int, idle_seconds: float) -> None:
        self.open: set[Connection] = set()
        self._most_open = most_open
        self._most_idle_per_route = most_idle_per_route
        self._idle_seconds = idle_seconds
        self._idle: dict[Hashable, list[Connection]] = {}
        self._idle_since: dict[Connection, float] = {}  # the oldest first
        self._timer: asyncio.TimerHandle | None = None

    def take(self, route: Hashable) -> Connection | None:
        if not (idle := self._idle.get(route)):
            return None
        self._end_idleness(connection := idle[0])
        return connection

    def new(self, route: Hashable) -> Connection:
        """One that is still to be connected."""
        while self._idle_since and 0 < self._most_open <= len(self.open):
            next(iter(self._idle_since)).close()
        return Connection(self, route)

    def put_back(self, connection: Connection, is_reusable: bool) -> None:
        connection.receiver = None
        is_full = len(self._idle.get(connection.route, ())) >= self._most_idle_per_route
        if is_full or not is_reusable or not self._idle_seconds:
            connection.close()
        elif connection in self.open:
            self._idle.setdefault(connection.route, []).append(connection)
            self._idle_since[connection] = time.monotonic()
            if self._timer is None:
                self._close_expired()

    def forget(self, connection: Connection) -> bool:
        """Returns whether it was open."""
        if connection in self._idle_since:
            self._end_idleness(connection)
        was_open = connection in self.open
        self.open.discard(connection)
        return was_open

    def _end_idleness(self, connection: Connection) -> None:
        del self._idle_since[connection]
        self._idle[connection.route].remove(connection)
        if not self._idle[connection.route]:
            del self._idle[connection.route]

    def _close_expired(self) -> None:
        self._timer = None
        for connection, since in list(self._idle_since.items()):
            if (left := since + self._idle_seconds - time.monotonic()) > 0:
                self._timer = asyncio.get_event_loop().call_later(max(left, 0.1), self._close_expired)
                break
            connection.close()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        for connection in list(self._idle_since):
            connection.abort()
