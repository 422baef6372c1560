"""Telling a visitor's first click on a page from a repeat, without keeping who they are."""

import hashlib
import os
from contextlib import suppress
from ipaddress import ip_network

from search.moderation.usage import HALF_LIFE_DAYS, today


class ClickDeduplicator:
    """Gives each visitor one vote for each page in a half-life.

    A vote sets one bit, chosen by a keyed hash. The bits and the key exist only in memory.
    """

    BITS = 1 << 24

    def __init__(self) -> None:
        self._open()

    def _open(self) -> None:
        self._key = os.urandom(16)
        self._cast = bytearray(self.BITS // 8)
        self._closes = today() + HALF_LIFE_DAYS

    def is_first_vote(self, address: str, url: str) -> bool:
        if today() >= self._closes:
            self._open()
        vote = f"{_subscriber(address)} {url}".encode()
        digest = hashlib.blake2b(vote, key=self._key, digest_size=4).digest()
        byte, bit = divmod(int.from_bytes(digest) % self.BITS, 8)
        first = not self._cast[byte] >> bit & 1
        self._cast[byte] |= 1 << bit
        return first


def _subscriber(address: str) -> str:
    """One IPv6 customer has a whole /64 to choose addresses from."""
    if ":" in address and "." not in address:
        with suppress(ValueError):
            return str(ip_network(f"{address}/64", strict=False))
    return address
