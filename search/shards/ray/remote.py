"""A shard on another machine, searched through an actor that lives beside it."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from search.common.cluster_layout import ClusterLayout
from search.common.data_dir import INDEX_FOLDER
from search.errors import ShardDownError, TseError
from search.executor.similarity import Statistics
from search.index.arrayfile import Array
from search.moderation.curation import Curation
from search.shards.index_source import IndexSource, LocalIndex, OpenShard
from search.shards.ray.connection import join_ray
from search.shards.ray.replica_check import RivalFoldersError

if TYPE_CHECKING:
    from search.shards.ray.nodes import Actor, ShardLocation

# In seconds. A shard that takes longer counts as down.
START_TIMEOUT = 60
CALL_TIMEOUT = 20
RETRY_INTERVAL = 2

_VERSIONS_KEPT = 8  # of the index, for searches that began before the latest commits
_SNAPSHOTS_KEPT = 128  # in all: each group of visitors has its own


class IndexServer:
    """The actor. A search makes several calls, and names in each the snapshot that it began with."""

    def __init__(self, folder: Path) -> None:
        self._index = LocalIndex(folder / INDEX_FOLDER)
        self._snapshots: dict[int, OpenShard] = {}
        self._numbers = count()
        self._first_snapshots: dict[str, int] = {}  # by the version of the index

    def version(self) -> object:
        return self._index.version()

    def open(self, curation: Curation, shadowed: Array) -> tuple[int, Statistics]:
        number = next(self._numbers)
        self._snapshots[number] = snapshot = self._index.open(curation, shadowed)
        self._first_snapshots.setdefault(repr(self._index.version()), number)
        self._first_snapshots = dict([*self._first_snapshots.items()][-_VERSIONS_KEPT:])
        oldest = max(min(self._first_snapshots.values()), number - _SNAPSHOTS_KEPT)
        self._snapshots = {each: kept for each, kept in self._snapshots.items() if each >= oldest}
        return number, snapshot.statistics

    def ask(self, snapshot: int, method: str, *arguments: object) -> object:
        if snapshot not in self._snapshots:
            raise TseError("the index changed too often during one search")
        return getattr(self._snapshots[snapshot], method)(*arguments)


class ShardLocator:
    """Asks the nodes where the shards are, and shares the result for RETRY_INTERVAL."""

    def __init__(self, layout: ClusterLayout) -> None:
        self._layout = layout
        self._lock = threading.Lock()
        self._places: dict[int, ShardLocation] = {}
        self._asked = -inf

    def places(self) -> "dict[int, ShardLocation]":
        with self._lock:
            join_ray(self._layout.ray or "")
            from search.shards.ray.nodes import locate

            if time.monotonic() - self._asked > RETRY_INTERVAL:
                self._places = locate(self._layout)
                self._asked = time.monotonic()
            return self._places

    def place_of(self, number: int) -> "ShardLocation":
        if place := self.places().get(number):
            return place
        raise ShardDownError(f"shard {number} is on no live node of the Ray cluster")


class RemoteIndex:
    """An IndexSource on another machine. While it is down, a thread looks for it, and no search waits."""

    folder: Path | None = None

    def __init__(self, locator: ShardLocator, number: int) -> None:
        self._locator, self._number = locator, number
        self._actor: Actor | None = None
        self._error = TseError(f"shard {number} has not answered yet")
        self._retry_at = inf
        self.seeking = self._seek()

    def _seek(self) -> threading.Thread:
        self._retry_at = inf
        thread = threading.Thread(target=self._connect, daemon=True)
        thread.start()
        return thread

    def _connect(self) -> None:
        try:
            place = self._locator.place_of(self._number)
            from search.shards.ray.nodes import Actor

            actor = Actor(IndexServer, place)
            actor.result(actor.begin("version"), START_TIMEOUT)
            self._actor = actor
        except TseError as error:
            self._fail(error)

    def _fail(self, error: TseError) -> None:
        self._actor, self._error, self._retry_at = None, error, time.monotonic() + RETRY_INTERVAL

    def _call(self, actor: "Actor | None", method: str, *arguments: object) -> Any:
        if actor is None:
            raise ShardDownError(str(self._error))
        try:
            return actor.result(actor.begin(method, *arguments), CALL_TIMEOUT)
        except TseError as error:
            if actor is self._actor:
                self._fail(error)
            raise ShardDownError(str(error)) from error

    def version(self) -> object:
        if time.monotonic() > self._retry_at:
            self.seeking = self._seek()
        actor = self._actor
        try:
            return actor, self._call(actor, "version")
        except ShardDownError:
            return None

    def open(self, curation: Curation, shadowed: Array) -> OpenShard:
        call = partial(self._call, self._actor)
        number, statistics = call("open", curation, shadowed)
        return cast(OpenShard, RemoteShard(partial(call, "ask", number), statistics))


class RemoteShard:
    """Passes each method of `OpenShard` on to the snapshot in the actor."""

    missing = 0

    def __init__(self, ask: Callable[..., object], statistics: Statistics) -> None:
        self._ask = ask
        self.statistics = statistics

    def __getattr__(self, method: str) -> Callable[..., object]:
        return partial(self._ask, method)


def remote_indexes(layout: ClusterLayout, numbers: Sequence[int]) -> list[IndexSource]:
    """Connect to some shards, and wait for each. Raises if any shard has conflicting folders."""
    locator = ShardLocator(layout)
    with ThreadPoolExecutor(1) as pool:  # in the main thread, Ray would take over the program's signals
        if isinstance(error := pool.submit(locator.places).exception(), RivalFoldersError):
            raise error
    indexes = [RemoteIndex(locator, number) for number in numbers]
    for index in indexes:
        index.seeking.join()
    return list(indexes)
