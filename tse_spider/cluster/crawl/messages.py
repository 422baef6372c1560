"""What the driver and the workers tell each other. Any message may be acted on twice."""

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
    jobs: list[str]  # for each group, the name that its pass has on every shard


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
    mail: list[bytes]  # letters
    collected: int  # the last of the worker's own letters that the driver has had
    delivered: int  # and the last that is on its recipient's disk
    tallied: int  # the last entry of its tally that the driver has had
    caps: list[int | None]  # for each group, how many pages the shard may have stored
    sweeps: bool  # every link has been followed, so it is time to ask for known pages that none led to


class PassProgress(NamedTuple):
    """Of one group on one shard."""

    stored: int
    in_flight: int
    queued: int  # those in flight included
    cap: int  # as ordered, unless it had gone further already
    fingerprints: list[str]  # of the pages that it has newly stored, if the group has a limit


class SyncReply(NamedTuple):
    mail: list[tuple[int, bytes]]  # letters, each with its recipient
    collected: int
    tallied: int
    progress: list[PassProgress]
    is_idle: bool  # and it stays so until it is sent mail or a higher cap


class NoSyncReply(Enum):
    NEEDS_CONFIG = auto()  # the worker is new, or has been restarted
    HAS_CLOSED = auto()  # of its own accord, as at CLOSESPIDER_TIMEOUT
