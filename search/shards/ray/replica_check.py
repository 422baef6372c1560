"""Detects machines that hold different folders for one shard. A shared folder is allowed."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from search.common.data_dir import INDEX_FOLDER
from search.errors import TseError
from search.index.manifest import read_manifest


class RivalFoldersError(TseError):
    """Two machines hold different folders for one shard."""


class ReplicaState(NamedTuple):
    """A shard's folder as one machine sees it."""

    folder: Path
    store: str  # the identity of the store that its index was made from, if it has an index
    change: int  # that store's last indexed change, which only grows

    @classmethod
    def of(cls, folder: Path) -> "ReplicaState":
        while True:
            with suppress(FileNotFoundError):  # a commit has just replaced the manifest
                try:
                    store, *numbers = read_manifest(folder / INDEX_FOLDER).checkpoint.split(":")
                except TseError:
                    return cls(folder, "", int(any(folder.glob("*"))))
                return cls(folder, store, int(numbers[0]) if numbers else 0)


Replicas = Mapping[int, Mapping[str, ReplicaState]]  # by shard, and then by the name of the machine


def check_replicas(list_replicas: Callable[[], Replicas]) -> Replicas:
    """Return the replicas of each shard, or raise if they differ.

    A crawl may commit between two reads of a shared folder. Then every machine's second read is at least as
    new as any first read, which is not true of a stale copy.
    """
    first = list_replicas()
    if all(len({(each.store, each.change) for each in held.values()}) == 1 for held in first.values()):
        return first
    second = list_replicas()
    for number, held in second.items():
        ahead = max(held, key=lambda name: held[name].change)
        store = held[ahead].store
        before = first.get(number, {}).values()
        reached = max((each.change for each in before if each.store == store), default=0)
        for name, each in held.items():
            if name != ahead and (each.store != store or each.change < reached):
                raise RivalFoldersError(
                    f"shard {number} has two folders that differ: {held[ahead].folder} on {ahead},"
                    f" and {each.folder} on {name}; move away the one that is empty or out of date"
                )
    return second
