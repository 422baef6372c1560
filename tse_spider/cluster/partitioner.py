"""Which shard owns a URL. Shards on disk depend on this, so it must never change."""

from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from tse_spider.protocols.urls import authority


def shard_of(url: str, shards: int) -> int:
    """Hashes the host and port without `www.`, so that one shard alone keeps a site's delay."""
    return xxh3_64_intdigest(authority(url).removeprefix("www.").encode()) % shards


class ShardId(NamedTuple):
    """A shard's number, and how many shards there are."""

    number: int
    shards: int

    def owns(self, url: str) -> bool:
        return shard_of(url, self.shards) == self.number
