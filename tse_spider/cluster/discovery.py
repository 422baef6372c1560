"""Finds the shards of an existing cluster, and explains what to do about a missing one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from search.common.cluster_layout import ClusterLayout
from search.common.data_dir import STORE_FILE
from search.errors import ShardDownError, TseError
from search.shards.ray.connection import join_ray
from tse_spider.cluster.rpc import Handle, LocalHandle, ShardActor, ShardClient
from tse_spider.store import Store

if TYPE_CHECKING:
    from search.shards.ray.nodes import ShardLocation


def reach_shards(data: Path) -> ShardClient:
    """All the shards of a cluster's data directory. Raises if one cannot be reached, or was emptied."""
    layout = ClusterLayout.load(data)
    folders = layout.folders_here(data)
    handles: dict[int, Handle] = {
        number: LocalHandle(folder) for number, folder in enumerate(folders) if folder
    }
    if layout.ray is None:
        require_folders(data, layout)
    elif away := [number for number in range(len(folders)) if number not in handles]:
        join_ray(layout.ray)
        from search.shards.ray.nodes import Actor

        # No restarts: Ray would continue a half-read dump from a later snapshot of the store.
        handles |= {location.number: Actor(ShardActor, location) for location in locate_shards(layout, away)}
    else:
        _check_replicas(layout)
    shards = ShardClient(data, [handles[number] for number in range(len(folders))])
    _require_crawled(shards, layout)
    return shards


def _check_replicas(layout: ClusterLayout) -> None:
    """Ray need not run, as every shard is here. If it does, no node may hold a different copy of one."""
    try:
        join_ray(layout.ray or "")
    except TseError:
        return
    locate_shards(layout, [])


def _require_crawled(shards: ShardClient, layout: ClusterLayout) -> None:
    """Every shard takes part in every crawl, so one that never did was emptied, and its pages are missing."""
    crawled = shards.on_all(_has_crawled)
    if any(crawled) and not all(crawled):
        number = crawled.index(False)
        raise TseError(
            f"shard {number} is empty: restore {shards.data / layout.folders[number]},"
            " or let `tse crawl` fetch its hosts again"
        )


def _has_crawled(folder: Path) -> bool:
    if not (folder / STORE_FILE).exists():
        return False
    with Store(folder) as store:
        # Forgetting every seed deletes the history, but leaves a record of collecting garbage.
        return bool(store.history.last_activity() or store.metadata("last collection"))


def require_folders(data: Path, layout: ClusterLayout) -> None:
    for number, folder in enumerate(layout.folders):
        if not (data / folder).is_dir():
            raise TseError(
                f"shard {number} is missing: restore {data / folder},"
                " or make it an empty folder and crawl again"
            )


def locate_shards(layout: ClusterLayout, numbers: Sequence[int]) -> list["ShardLocation"]:
    """Where these shards are, on the Ray cluster that this process has joined."""
    from search.shards.ray.nodes import locate

    locations = locate(layout)
    for number in numbers:
        if number not in locations:
            raise ShardDownError(
                f"shard {number} is on no live node; start the node that has {layout.folders[number]},"
                " or if that is lost, make it as an empty folder on a node and crawl again"
            )
    return [locations[number] for number in numbers]
