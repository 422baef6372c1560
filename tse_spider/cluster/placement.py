"""Decides where a crawl's shards are, and starts their workers."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from search.common.cluster_layout import ClusterLayout
from search.common.data_dir import INDEX_FOLDER, STORE_FILE
from search.common.wording import counted
from search.errors import UsageError
from search.shards.ray.connection import join_ray, split_address
from tse_spider.cluster.crawl.worker import Worker
from tse_spider.cluster.discovery import locate_shards, require_folders
from tse_spider.cluster.process_actor import ProcessActor
from tse_spider.cluster.rpc import ShardClient

MAX_SHARDS = 1024
RESTARTS = 100  # of one shard's worker, in one command


def wanted_layout(data: Path, is_new: bool, shards: int | None, ray: str | None) -> ClusterLayout:
    """The saved layout, with Ray's address updated, or else a new layout. It writes nothing."""
    if shards is not None and not 1 <= shards <= MAX_SHARDS:
        raise UsageError(f"--shards takes a whole number from 1 to {MAX_SHARDS:,}")
    if ray is not None:
        split_address(ray)
    if not is_new:
        layout = ClusterLayout.load(data)
        if shards not in (None, len(layout.folders)):
            has = counted(len(layout.folders), "shard")
            raise UsageError(
                f"{data} has {has}, which cannot change; leave out --shards, or use another --data"
            )
        if ray and not layout.ray:
            raise UsageError(f"{data} holds its shards itself; leave out --ray, or use another --data")
        return replace(layout, ray=ray or layout.ray)
    if shards is None:
        raise UsageError("--ray needs --shards N for a new crawl")
    if (data / STORE_FILE).exists() or (data / INDEX_FOLDER).exists():
        raise UsageError(f"{data} holds a crawl without shards; leave out --shards, or use another --data")
    return ClusterLayout(uuid.uuid4().hex, ray, [f"shards/{number}" for number in range(shards)])


@contextmanager
def started_workers(data: Path, layout: ClusterLayout, is_new: bool) -> Iterator[ShardClient]:
    """A worker beside each shard. A new layout is saved once all its folders exist."""
    count = len(layout.folders)
    if layout.ray:
        join_ray(layout.ray)
        from search.shards.ray.nodes import Actor, place_new

        locations = place_new(layout.name, count) if is_new else locate_shards(layout, range(count))
        replace(layout, folders=[str(each.folder) for each in locations]).save(data)
        yield ShardClient(data, [Actor(Worker, each, restarts=RESTARTS) for each in locations])
        return
    if is_new:
        for folder in layout.folders:
            (data / folder).mkdir(parents=True, exist_ok=True)
        layout.save(data)
    require_folders(data, layout)
    with ExitStack() as stack:
        actors = (ProcessActor(Worker, n, data / folder, RESTARTS) for n, folder in enumerate(layout.folders))
        yield ShardClient(data, [stack.enter_context(closing(actor)) for actor in actors])
