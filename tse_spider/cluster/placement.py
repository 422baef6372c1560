"""The shards of a crawl: checking what the command asks for, and making or finding them."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from search.common.cluster_layout import Layout, is_cluster
from search.common.wording import counted
from search.errors import UsageError
from search.shards.ray.connection import join_ray, split_address
from tse_spider.cluster.discovery import find_places, require_folders
from tse_spider.cluster.local_ray import local_ray
from tse_spider.store import STORE_FILE

if TYPE_CHECKING:
    from search.shards.ray.nodes import ShardLocation

MAX_SHARDS = 1024


def wanted_layout(data: Path, shards: int | None, ray: str | None) -> Layout:
    """The directory's own, with the address if that has moved; or else a new one. Changes nothing."""
    if shards is not None and not 1 <= shards <= MAX_SHARDS:
        raise UsageError(f"--shards takes a whole number from 1 to {MAX_SHARDS:,}")
    if ray is not None:
        split_address(ray)
    if is_cluster(data):
        layout = Layout.load(data)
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
    if (data / STORE_FILE).exists() or (data / "index").exists():
        raise UsageError(f"{data} holds a crawl without shards; leave out --shards, or use another --data")
    return Layout(uuid.uuid4().hex, ray, [f"shards/{number}" for number in range(shards)])


@contextmanager
def placed(data: Path, layout: Layout) -> Iterator[list["ShardLocation"]]:
    """Where each shard is, on a Ray that runs meanwhile. The layout is saved once they all exist."""
    if layout.ray:
        join_ray(layout.ray)
        from search.shards.ray.nodes import place_new

        count = len(layout.folders)
        places = find_places(layout, range(count)) if is_cluster(data) else place_new(layout.name, count)
        replace(layout, folders=[str(place.folder) for place in places]).save(data)
        yield places
        return
    with local_ray(len(layout.folders)):
        from search.shards.ray.nodes import ShardLocation, live_nodes

        if not is_cluster(data):
            for folder in layout.folders:
                (data / folder).mkdir(parents=True, exist_ok=True)
            layout.save(data)
        require_folders(data, layout)
        node = live_nodes()[0]["NodeID"]
        yield [
            ShardLocation(number, node, data.absolute() / folder)
            for number, folder in enumerate(layout.folders)
        ]
