"""Finds the node that holds each shard, and calls actors there. Import it only after `join_ray`.

A shard is wherever its folder is, so nodes may restart and folders may move.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import ray
from platformdirs import user_data_path
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from search.common.cluster_layout import ClusterLayout
from search.errors import ShardDownError, TseError, UsageError
from search.shards.ray.replica_check import Replicas, ReplicaState, check_replicas

LISTING_TIMEOUT = 20  # seconds
_BATCHES_AHEAD = 4


class ShardLocation(NamedTuple):
    number: int  # of the shard
    node: str  # Ray's id, which lasts until the node restarts
    folder: Path


def live_nodes() -> list[dict[str, Any]]:
    nodes = [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
    return sorted(nodes, key=lambda node: node["NodeManagerAddress"])


def _on(node: str) -> dict[str, Any]:
    # No CPU is reserved, or a crawl could keep searches of the same shard from starting.
    return {"num_cpus": 0, "scheduling_strategy": NodeAffinitySchedulingStrategy(node, soft=False)}


def _cluster_folder(name: str) -> Path:
    return Path(os.environ.get("TSE_NODE_DATA") or user_data_path("tse") / "shards").absolute() / name


@ray.remote
def _held(name: str, shards: int) -> dict[int, ReplicaState]:
    folders = {number: _cluster_folder(name) / str(number) for number in range(shards)}
    return {number: ReplicaState.of(folder) for number, folder in folders.items() if folder.is_dir()}


@ray.remote
def _make(name: str, number: int) -> Path:
    (folder := _cluster_folder(name) / str(number)).mkdir(parents=True, exist_ok=True)
    return folder


def locate(layout: ClusterLayout) -> dict[int, ShardLocation]:
    """Find the shards that a live node holds. Raises if two machines hold different copies of one."""
    nodes = {
        f"node {node['NodeManagerAddress']} ({node['NodeID'][:8]})": node["NodeID"] for node in live_nodes()
    }
    places = {}
    for number, held in check_replicas(lambda: _list_replicas(layout, nodes)).items():
        # Nodes that share a file system all hold every shard, and share them out.
        if names := [name for name in nodes if name in held]:
            name = names[number % len(names)]
            places[number] = ShardLocation(number, nodes[name], held[name].folder)
    return places


def _list_replicas(layout: ClusterLayout, nodes: dict[str, str]) -> Replicas:
    """List who holds each shard, including this machine, which opens its own folders without Ray."""
    asked = {
        _held.options(**_on(node)).remote(layout.name, len(layout.folders)): name
        for name, node in nodes.items()
    }
    answered = ray.wait(list(asked), num_returns=len(asked), timeout=LISTING_TIMEOUT)[0]
    holders: dict[int, dict[str, ReplicaState]] = defaultdict(dict)
    for answer in answered:
        try:
            held = ray.get(answer)
        except RayTaskError as error:
            raise TseError(
                f"a node cannot look for its shards; is TSE installed there? {error.cause}"
            ) from error
        except RayError:  # the node has only just died
            continue
        for number, state in held.items():
            holders[number][asked[answer]] = state
    for number, folder in enumerate(map(Path, layout.folders)):
        if folder.is_dir():
            holders[number]["this machine"] = ReplicaState.of(folder)
    return holders


def place_new(name: str, shards: int) -> list[ShardLocation]:
    """Make empty shards, on each node in proportion to its cores."""
    slots = sorted(
        ((slot + 0.5) / cores, order, node["NodeID"])
        for order, node in enumerate(live_nodes())
        if (cores := node["Resources"].get("CPU"))
        for slot in range(shards)
    )
    if not slots:
        raise TseError("no node of the Ray cluster offers a CPU")
    places = []
    for number, (_, _, node) in enumerate(slots[:shards]):
        with _explaining(number):
            folder = ray.get(_make.options(**_on(node)).remote(name, number))
            places.append(ShardLocation(number, node, folder))
    return places


@contextmanager
def _explaining(number: int) -> Iterator[None]:
    try:
        yield
    except RayTaskError as error:
        if isinstance(error.cause, UsageError):  # not caused by this shard
            raise error.cause from error
        if isinstance(error.cause, TseError | OSError):
            raise TseError(f"shard {number}: {error.cause}") from error
        raise
    except RayError as error:
        raise ShardDownError(f"shard {number} is down, or its node is") from error


class Actor:
    """An instance of `kind` in a process of its own, at a shard's place. It ends with this object.

    If the process dies, Ray starts it again up to `restarts` times and repeats the call that was under way.
    """

    def __init__(self, kind: type, place: ShardLocation, *arguments: object, restarts: int = 0) -> None:
        self.number = place.number
        options = _on(place.node) | {"max_restarts": restarts, "max_task_retries": restarts}
        self._handle: Any = ray.remote(kind).options(**options).remote(place.folder, *arguments)

    def begin(self, method: str, *arguments: object) -> object:
        """Start a call, and return a reference to pass to `result`."""
        return getattr(self._handle, method).remote(*arguments)

    def result(self, call: Any, timeout: float | None = None) -> Any:
        with _explaining(self.number):
            return ray.get(call, timeout=timeout)

    def stream(self, method: str, *arguments: object) -> Iterator[Any]:
        """Iterate over a generator method, which runs only a little ahead of the reader.

        After a restart, Ray runs it from its beginning and skips as many values as were read.
        """
        paced = getattr(self._handle, method).options(_generator_backpressure_num_objects=_BATCHES_AHEAD)
        return map(self.result, paced.remote(*arguments))
