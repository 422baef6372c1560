"""Looks up each host once, and makes Twisted connect to the addresses that the guard has checked."""

# ruff: noqa: N802, N803 (the names are Twisted's)

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from scrapy.resolver import HostResolution
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer  # type: ignore[import-untyped]

from search.common.loopback import is_localhost, literal_address


@implementer(IHostnameResolver)
class PinningResolver:
    """Replaces the reactor's resolver, so that DNS cannot change between the check and the connection."""

    def __init__(self, reactor: Any, threads: int) -> None:
        self.pinned: dict[str, list[str]] = {}  # the addresses to use for each host
        self._fallback = reactor.installNameResolver(self)  # for proxies and other spiders
        self._threads = ThreadPoolExecutor(threads)

    async def look_up(self, host: str) -> list[str]:
        """The host's addresses; none if it is unknown."""
        if literal_address(host):
            return [host]
        name = "localhost" if is_localhost(host) else host
        try:
            records = await asyncio.get_running_loop().run_in_executor(
                self._threads, socket.getaddrinfo, name, 0, 0, socket.SOCK_STREAM
            )
        except (OSError, UnicodeError):
            return []
        # IPv6 goes last: Twisted waits 0.3 s before it tries another address, even after a refusal.
        return sorted(dict.fromkeys(str(record[4][0]) for record in records), key=lambda each: ":" in each)

    def resolveHostName(
        self,
        resolutionReceiver: Any,
        hostName: str,
        portNumber: int = 0,
        addressTypes: Any = None,
        transportSemantics: str = "TCP",
    ) -> Any:
        # Twisted passes an international name in Unicode.
        name = ".".join(
            label if label.isascii() else f"xn--{label.encode('punycode').decode()}"
            for label in hostName.split(".")
        )
        if name not in self.pinned:
            return self._fallback.resolveHostName(
                resolutionReceiver, hostName, portNumber, addressTypes, transportSemantics
            )
        resolutionReceiver.resolutionBegan(resolution := HostResolution(hostName))
        for address in self.pinned[name]:
            kind = IPv6Address if ":" in address else IPv4Address
            resolutionReceiver.addressResolved(kind("TCP", address, portNumber))
        resolutionReceiver.resolutionComplete()
        return resolution
