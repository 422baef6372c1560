"""The messages between the driver and the workers. Handling one twice does no harm."""

from enum import Enum, auto
from typing import NamedTuple

import msgspec

from tse_spider.cluster.partitioner import ShardId
from tse_spider.crawl.seed_groups import SeedGroup


class WorkerConfig(NamedTuple):
    """All that a worker needs to start, or to start again."""

    shard_id: ShardId
    settings: dict[str, object]
    groups: list[SeedGroup]
    resume_keys: list[str]  # for each group, the key that its pass has on every shard


class ForwardedUrl(NamedTuple):
    """A path to a URL, for the shard that owns it. It names URLs, since each shard has its own ids."""

    url: str
    seed: str
    referrer: str | None
    depth: int
    role: int
    redirects: int
    streak: int
    roots: list[str]  # of the seed's scope, if the seed redirects to this URL


read_forwarded_url = msgspec.msgpack.Decoder(ForwardedUrl).decode


class SyncRequest(NamedTuple):
    """What the driver sends to a worker, once in each round."""

    forwarded: list[bytes]  # encoded ForwardedUrls for this shard
    collected: int  # the last id in the worker's outbox that the driver has received
    delivered: int  # the last id there that its target shard has committed
    tallied: int  # the last id in its tally that the driver has received
    caps: list[int | None]  # for each group, how many pages the shard may have stored
    revisits_known: bool  # every link has been followed, so fetch the stored pages that none led to


class PassProgress(NamedTuple):
    """The progress of one group on one shard."""

    stored: int
    in_flight: int
    queued: int  # those in flight included
    cap: int  # as requested, unless the shard was already past it
    fingerprints: list[str]  # of the pages that it has newly stored, if the group has a limit


class SyncReply(NamedTuple):
    forwarded: list[tuple[int, bytes]]  # encoded ForwardedUrls, each with its target shard
    collected: int
    tallied: int
    progress: list[PassProgress]
    is_idle: bool  # it stays idle until it gets URLs or a higher cap


class NoSyncReply(Enum):
    NEEDS_CONFIG = auto()  # the worker is new, or has been restarted
    HAS_CLOSED = auto()  # by itself, as at CLOSESPIDER_TIMEOUT
