"""Calls a function on a shard's machine, with the shard's folder. A call may be repeated after a crash."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

from tse_spider.cluster.partitioner import ShardId
from tse_spider.store import Store

T = TypeVar("T")


class ShardActor:
    """Runs functions on one shard."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        return function(self.folder, *arguments)

    def stream(self, function: Callable[..., Iterator[T]], *arguments: object) -> Iterator[T]:
        yield from function(self.folder, *arguments)


class Handle(Protocol):
    """Calls an actor's methods: through Ray, in a child process, or in this process."""

    def begin(self, method: str, *arguments: object) -> object: ...

    def result(self, call: Any) -> Any: ...

    def stream(self, method: str, *arguments: object) -> Iterator[Any]: ...


class LocalHandle:
    """Runs an actor in this process."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def begin(self, method: str, *arguments: object) -> object:
        return getattr(ShardActor(self.folder), method)(*arguments)

    def result(self, call: Any) -> Any:
        return call

    def stream(self, method: str, *arguments: object) -> Iterator[Any]:
        yield from getattr(ShardActor(self.folder), method)(*arguments)


class ShardClient:
    """Calls the actors of all the shards."""

    def __init__(self, data: Path, handles: Sequence[Handle]) -> None:
        self.data = data
        self.handles = handles
        self.shard_ids = [ShardId(number, len(handles)) for number in range(len(handles))]

    def call_each(self, method: str, arguments: Sequence[Sequence[object]]) -> list[Any]:
        """Call a method of every shard's actor in parallel, each with its own arguments."""
        calls = [handle.begin(method, *own) for handle, own in zip(self.handles, arguments, strict=True)]
        return [handle.result(call) for handle, call in zip(self.handles, calls, strict=True)]

    def on_all(self, function: Callable[..., T], *arguments: object) -> list[T]:
        return self.call_each("call", [(function, *arguments)] * len(self.handles))

    def on_stores(self, function: Callable[..., T], *arguments: object) -> list[T]:
        """Like `on_all`, but the function gets each shard's store, opened for writing."""
        return self.on_all(_on_store, function, *arguments)

    def on(self, number: int, function: Callable[..., T], *arguments: object) -> T:
        result: T = self.handles[number].result(self.handles[number].begin("call", function, *arguments))
        return result


def _on_store(folder: Path, function: Callable[..., T], *arguments: object) -> T:
    with Store(folder, create=True) as store:
        return function(store, *arguments)
