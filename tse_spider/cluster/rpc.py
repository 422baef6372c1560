"""Running a function where a shard is. It takes the shard's folder first, and must bear being run twice."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from tse_spider.cluster.partitioner import ShardId

T = TypeVar("T")


class ShardActor:
    """Lives beside a shard."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        return function(self.folder, *arguments)

    def flow(self, function: Callable[..., Iterator[T]], *arguments: object) -> Iterator[T]:
        yield from function(self.folder, *arguments)


class Handle(Protocol):
    """Calls a keeper's methods. See `search.shards.ray.nodes.Actor`."""

    def begin(self, method: str, *arguments: object) -> object: ...

    def result(self, call: Any) -> Any: ...

    def stream(self, method: str, *arguments: object) -> Iterator[Any]: ...


class LocalHandle:
    """The handle of a shard on this machine, which needs no Ray."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._keeper = ShardActor(folder)

    def begin(self, method: str, *arguments: object) -> object:
        return partial(getattr(self._keeper, method), *arguments)

    def result(self, call: Any) -> Any:
        return call()

    def stream(self, method: str, *arguments: object) -> Iterator[Any]:
        yield from getattr(self._keeper, method)(*arguments)


class ShardClient:
    def __init__(self, data: Path, handles: Sequence[Handle]) -> None:
        self.data = data
        self.handles = handles
        self.shard_ids = [ShardId(number, len(handles)) for number in range(len(handles))]

    def tell_each(self, method: str, arguments: Sequence[Sequence[object]]) -> list[Any]:
        """Call a method of every keeper at once, each with its own arguments."""
        calls = [handle.begin(method, *own) for handle, own in zip(self.handles, arguments, strict=True)]
        return [handle.result(call) for handle, call in zip(self.handles, calls, strict=True)]

    def on_all(self, function: Callable[..., T], *arguments: object) -> list[T]:
        return self.tell_each("call", [(function, *arguments)] * len(self.handles))

    def on(self, number: int, function: Callable[..., object], *arguments: object) -> None:
        self.handles[number].result(self.handles[number].begin("call", function, *arguments))
