"""Follows the commits, bans and click boosts of some data directories."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from time import time_ns

import numpy as np

from search.curation import Curation, curation_files
from search.index.commit import Part, open_commit
from search.index.manifest import generations, toc_path
from search.shards.federation import Federation
from search.shards.shard import Shard
from search.shards.snapshot import Snapshot

_CLOCK_TICK = 50_000_000  # ns; a second change this soon after the first may get the same timestamp
_LOOK_EVERY = 1_000_000_000  # ns; for click boosts, and for file systems with a coarser clock


def index_of(data: Path) -> Path:
    """The index of a data directory. An index that was copied alone may be named directly."""
    return data if generations(data) else data / "index"


class Directories:
    """Each search costs one `stat` of each index, whose time changes with every commit and ban."""

    def __init__(self, directories: Sequence[Path]) -> None:
        self._directories = directories
        self._indexes = [index_of(data) for data in directories]
        self._watched = [os.fsencode(index.absolute()) for index in self._indexes]
        self._parts: list[list[Part]] = [[] for _ in directories]
        self._lock = threading.Lock()
        self._times: list[int] = []
        self._trusted_until = 0
        self._version = self._read_version()
        self._shard = self._open()

    def current(self) -> Shard:
        try:
            times = [os.stat(index).st_mtime_ns for index in self._watched]  # noqa: PTH116 (twice as fast)
        except FileNotFoundError:
            times = [0]
        if times != self._times or time_ns() > self._trusted_until:
            self._look_again(times)
        return self._shard

    def _look_again(self, times: list[int]) -> None:
        with self._lock:
            now = time_ns()
            version = self._read_version()
            if version != self._version:
                self._shard, self._version = self._open(), version
            self._trusted_until = 0 if abs(now - max(times)) < _CLOCK_TICK else now + _LOOK_EVERY
            self._times = times

    def _read_version(self) -> list[object]:
        paths = [toc_path(index, max(generations(index), default=0)) for index in self._indexes]
        paths += (path for data in self._directories for path in curation_files(data))
        return [(path, _identity(path)) for path in paths]

    def _open(self) -> Shard:
        self._parts = [
            open_commit(index, known)[1] for index, known in zip(self._indexes, self._parts, strict=True)
        ]
        rules = [Curation.load(data) for data in self._directories]
        curation = Curation(
            [ban for rule in rules for ban in rule.bans],
            [word for rule in rules for word in rule.adult_words],
            {url: boost for rule in reversed(rules) for url, boost in rule.click_boosts.items()},
        )
        snapshots = [Snapshot(self._parts[0], curation)]
        for parts in self._parts[1:]:  # the first directory that has a URL shows it
            snapshots.append(
                Snapshot(parts, curation, np.concatenate([earlier.keys() for earlier in snapshots]))
            )
        return snapshots[0] if len(snapshots) == 1 else Federation(snapshots)


def _identity(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
