"""Which shard owns a URL. Shards on disk depend on this, so it must never change."""

from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from tse_spider.frontier.scope import authority


def shard_of(url: str, shards: int) -> int:
    """By host and port, as politeness goes. A site's `www.` twin is in the same shard."""
    return xxh3_64_intdigest(authority(url).removeprefix("www.").encode()) % shards


class ShardId(NamedTuple):
    """A shard's place among all."""

    number: int
    shards: int

    def owns(self, url: str) -> bool:
        return shard_of(url, self.shards) == self.number
