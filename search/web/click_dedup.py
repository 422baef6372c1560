"""Detects repeated clicks by one visitor on one page, without storing who the visitor is."""

import hashlib
import os
from contextlib import suppress
from ipaddress import ip_network

from search.moderation.usage import HALF_LIFE_DAYS, today

_BITS = 1 << 24


class ClickDeduplicator:
    """A Bloom filter with one keyed hash. It exists only in memory, and is cleared every HALF_LIFE_DAYS."""

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self._key, self._bits = os.urandom(16), bytearray(_BITS // 8)
        self._expires = today() + HALF_LIFE_DAYS

    def is_first_click(self, address: str, url: str) -> bool:
        if today() >= self._expires:
            self._clear()
        digest = hashlib.blake2b(f"{_network(address)} {url}".encode(), key=self._key, digest_size=4).digest()
        byte, bit = divmod(int.from_bytes(digest) % _BITS, 8)
        is_first = not self._bits[byte] >> bit & 1
        self._bits[byte] |= 1 << bit
        return is_first


def _network(address: str) -> str:
    """The address, or its /64 network for IPv6, where one customer can use any address in it."""
    if ":" in address and "." not in address:
        with suppress(ValueError):
            return str(ip_network(f"{address}/64", strict=False))
    return address
