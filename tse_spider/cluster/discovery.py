"""Finding the shards that a cluster already has, or saying which one is missing and what to do."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from search.common.cluster_layout import Layout
from search.errors import ShardDownError, TseError
from search.shards.ray.connection import join_ray
from tse_spider.cluster.rpc import Handle, LocalHandle, ShardActor, ShardClient
from tse_spider.store import STORE_FILE, Store

if TYPE_CHECKING:
    from search.shards.ray.nodes import ShardLocation


def reach_shards(data: Path) -> ShardClient:
    """All the shards of a cluster's data directory. Raises if one cannot be reached, or was emptied."""
    layout = Layout.load(data)
    folders = [layout.folder_here(data, number) for number in range(len(layout.folders))]
    handles: dict[int, Handle] = {
        number: LocalHandle(folder) for number, folder in enumerate(folders) if folder
    }
    if layout.ray is None:
        require_folders(data, layout)
    elif away := [number for number in range(len(folders)) if number not in handles]:
        join_ray(layout.ray)
        from search.shards.ray.nodes import Actor

        # No restarts: Ray would go on with a half-read digest from a later snapshot, if a crawl is running.
        handles |= {place.number: Actor(ShardActor, place) for place in find_places(layout, away)}
    else:
        _refuse_rivals(layout)
    shards = ShardClient(data, [handles[number] for number in range(len(folders))])
    _require_crawled(shards, layout)
    return shards


def _refuse_rivals(layout: Layout) -> None:
    """This machine has every shard, so Ray need not be running. If it is, its nodes must not differ."""
    try:
        join_ray(layout.ray or "")
    except TseError:
        return
    find_places(layout, [])


def _require_crawled(shards: ShardClient, layout: Layout) -> None:
    """Every shard takes part in every crawl. Without one that was emptied, the rest would pass for all."""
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
        return bool(store.history.last_activity() or store.fact("last collection"))  # that outlives a forget


def require_folders(data: Path, layout: Layout) -> None:
    for number, folder in enumerate(layout.folders):
        if not (data / folder).is_dir():
            raise TseError(
                f"shard {number} is missing: restore {data / folder},"
                " or make it an empty folder and crawl again"
            )


def find_places(layout: Layout, numbers: Sequence[int]) -> list["ShardLocation"]:
    """Those of these shards, on the Ray cluster that this process has joined."""
    from search.shards.ray.nodes import locate

    places = locate(layout)
    for number in numbers:
        if number not in places:
            raise ShardDownError(
                f"shard {number} is on no live node; start the node that has {layout.folders[number]},"
                " or if that is lost, make it as an empty folder on a node and crawl again"
            )
    return [places[number] for number in numbers]
