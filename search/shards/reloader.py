"""Reopens the data directories when their commits, bans or click boosts change, or a page expires."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from time import monotonic, time_ns

import numpy as np

from search.common.cluster_layout import ClusterLayout, is_cluster
from search.common.data_dir import INDEX_FOLDER
from search.common.files import NOTICE_SECONDS
from search.errors import TseError
from search.executor.shard import Shard
from search.moderation.curation import Curation, curation_version
from search.shards.index_source import IndexSource, LocalIndex, OpenShard, index_of
from search.shards.multi_shard import Mapper, MultiShard

_CLOCK_TICK = 50_000_000  # ns; a second change this soon after the first may get the same timestamp
_LOOK_EVERY = 1_000_000_000  # ns; for click boosts, other machines, and file systems with a coarser clock
_CALLS_IN_FLIGHT = 256


class Reloader:
    """Watches the modification time of each index folder, which changes with every commit and ban."""

    def __init__(self, directories: Sequence[Path]) -> None:
        self._directories = directories
        self._sources = [_index_sources(data) for data in directories]
        clusters = filter(is_cluster, directories)
        folders = [source.folder for sources in self._sources for source in sources]
        self._watched = [os.fsencode(each.absolute()) for each in (*folders, *clusters) if each]
        self._mapper = map if all(folders) else _calling_at_once()
        self._lock = threading.Lock()
        self._times: list[int] = []
        self._trusted_until = 0
        self._next_look = 0.0
        self._version = self._read_version()
        self._shard = self._open()

    def current(self) -> Shard:
        if (now := monotonic()) < self._next_look and self._trusted_until:
            return self._shard
        try:
            times = [os.stat(index).st_mtime_ns for index in self._watched]  # noqa: PTH116 (twice as fast)
        except FileNotFoundError:
            times = [0]
        if times != self._times or time_ns() > self._trusted_until:
            self._look_again(times)
        self._next_look = now + NOTICE_SECONDS
        return self._shard

    def invalidate(self) -> None:
        """Make the next `current` check for changes, for example after a shard has failed."""
        with self._lock:
            self._trusted_until = 0

    def _look_again(self, times: list[int]) -> None:
        with self._lock:
            now = time_ns()
            version = self._read_version()
            if version != self._version:
                self._shard, self._version = self._open(), version
            self._trusted_until = 0 if abs(now - max(times)) < _CLOCK_TICK else now + _LOOK_EVERY
            self._times = times

    def _read_version(self) -> list[object]:
        sources = [source for sources in self._sources for source in sources]
        indexes = self._mapper(lambda at: sources[at].version(), range(len(sources)))
        return [*indexes, *map(curation_version, self._directories)]

    def _open(self) -> Shard:
        """Open all the indexes as one shard. A cluster may lack some of its shards, but not all."""
        curation = self._curation()
        opened: list[OpenShard] = []
        missing = 0
        for sources in self._sources:  # the first directory that has a URL shows it
            shadowed = np.concatenate([np.zeros(0, "q"), *(earlier.keys() for earlier in opened)])
            failures = []
            for source in sources:
                try:
                    opened.append(source.open(curation, shadowed))
                except TseError as error:
                    failures.append(error)
            if len(failures) == len(sources):
                raise failures[0]
            missing += len(failures)
        return opened[0] if len(opened) == 1 and not missing else MultiShard(opened, self._mapper, missing)

    def _curation(self) -> Curation:
        rules = [Curation.load(data) for data in self._directories]
        return Curation(
            [ban for rule in rules for ban in rule.bans],
            [word for rule in rules for word in rule.adult_words],
            {url: boost for rule in reversed(rules) for url, boost in rule.click_boosts.items()},
        )


def _index_sources(data: Path) -> list[IndexSource]:
    if not is_cluster(data):
        return [LocalIndex(index_of(data))]
    layout = ClusterLayout.load(data)
    folders = [layout.folder_here(data, number) for number in range(len(layout.folders))]
    sources: list[IndexSource] = [LocalIndex(folder / INDEX_FOLDER) for folder in folders if folder]
    if layout.ray:
        from search.shards.ray.remote import remote_indexes

        sources += remote_indexes(layout, [number for number, folder in enumerate(folders) if not folder])
    return sources


def _calling_at_once() -> Mapper[object]:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(_CALLS_IN_FLIGHT).map
