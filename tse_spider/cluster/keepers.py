"""Running a function where a shard is. It takes the shard's folder first, and must bear being run twice."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from search.errors import ShardDownError, TseError
from search.shards.layout import Layout
from search.shards.membership import join_ray
from tse_spider.cluster.hashing import Seat
from tse_spider.store import STORE_FILE, Store

T = TypeVar("T")

RESTARTS = 100  # of one shard's process, in one command


class Keeper:
    """Lives beside a shard."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        return function(self.folder, *arguments)

    def flow(self, function: Callable[..., Iterator[T]], *arguments: object) -> Iterator[T]:
        yield from function(self.folder, *arguments)


class Handle(Protocol):
    """Calls a keeper's methods. See `search.shards.nodes.Actor`."""

    def begin(self, method: str, *arguments: object) -> object: ...

    def result(self, call: Any) -> Any: ...

    def stream(self, method: str, *arguments: object) -> Iterator[Any]: ...


class Here:
    """The handle of a shard on this machine, which needs no Ray."""

    def __init__(self, folder: Path) -> None:
        self._keeper = Keeper(folder)

    def begin(self, method: str, *arguments: object) -> object:
        return partial(getattr(self._keeper, method), *arguments)

    def result(self, call: Any) -> Any:
        return call()

    def stream(self, method: str, *arguments: object) -> Iterator[Any]:
        yield from getattr(self._keeper, method)(*arguments)


class Shards:
    def __init__(self, data: Path, handles: Sequence[Handle]) -> None:
        self.data = data
        self.handles = handles
        self.seats = [Seat(number, len(handles)) for number in range(len(handles))]

    def tell_each(self, method: str, arguments: Sequence[Sequence[object]]) -> list[Any]:
        """Call a method of every keeper at once, each with its own arguments."""
        calls = [handle.begin(method, *own) for handle, own in zip(self.handles, arguments, strict=True)]
        return [handle.result(call) for handle, call in zip(self.handles, calls, strict=True)]

    def on_all(self, function: Callable[..., T], *arguments: object) -> list[T]:
        return self.tell_each("call", [(function, *arguments)] * len(self.handles))

    def on(self, number: int, function: Callable[..., object], *arguments: object) -> None:
        self.handles[number].result(self.handles[number].begin("call", function, *arguments))


def reach_shards(data: Path) -> Shards:
    """All the shards of a cluster's data directory. Raises if one cannot be reached, or was emptied."""
    layout = Layout.load(data)
    folders = [layout.folder_here(data, number) for number in range(len(layout.folders))]
    handles: dict[int, Handle] = {number: Here(folder) for number, folder in enumerate(folders) if folder}
    if layout.ray is None:
        require_folders(data, layout)
    elif away := [number for number in range(len(folders)) if number not in handles]:
        join_ray(layout.ray)
        from search.shards.nodes import Actor, locate

        places = locate(layout.name, len(folders))
        require_places(layout, [number for number in away if number not in places])
        handles |= {number: Actor(Keeper, places[number], restarts=RESTARTS) for number in away}
    shards = Shards(data, [handles[number] for number in range(len(folders))])
    _require_crawled(shards, layout)
    return shards


def _require_crawled(shards: Shards, layout: Layout) -> None:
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
        return store.db.execute("SELECT 1 FROM passes").fetchone() is not None


def require_folders(data: Path, layout: Layout) -> None:
    for number, folder in enumerate(layout.folders):
        if not (data / folder).is_dir():
            raise TseError(
                f"shard {number} is missing: restore {data / folder},"
                " or make it an empty folder and crawl again"
            )


def require_places(layout: Layout, missing: Sequence[int]) -> None:
    if missing:
        raise ShardDownError(
            f"shard {missing[0]} is on no live node; start the node that has {layout.folders[missing[0]]},"
            " or if that is lost, make it as an empty folder on a node and crawl again"
        )
