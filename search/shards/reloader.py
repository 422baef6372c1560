"""Reopens the data directories when their commits, rules or click boosts change, or a page expires."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from time import monotonic, time_ns

import numpy as np

from search.common.cluster_layout import ClusterLayout, is_cluster
from search.common.config import SETTLE_SECONDS, ConfigWatcher
from search.common.data_dir import INDEX_FOLDER
from search.common.files import NOTICE_SECONDS
from search.errors import TseError
from search.executor.shard import Shard
from search.moderation.curation import Curation, curation_version, with_readers_of
from search.moderation.readers import OWNER
from search.shards.index_source import IndexSource, LocalIndex, OpenShard, index_of
from search.shards.multi_shard import Mapper, MultiShard

_CLOCK_TICK = 50_000_000  # ns; a second change this soon after the first may get the same timestamp
_LOOK_EVERY = 1_000_000_000  # ns; for click boosts, other machines, and file systems with a coarser clock
_CALLS_IN_FLIGHT = 256
_KEPT_SHARDS = 64

Groups = frozenset[str] | None  # of a visitor; None for the owner


class Reloader:
    """Watches `tse.toml`, and the modification time of each index folder, which changes with every commit.

    Each set of groups has a shard of the pages that it may read, which is opened when it is first asked for.
    """

    def __init__(self, directories: Sequence[Path], config: ConfigWatcher) -> None:
        self._directories, self._config = directories, config
        self._sources = [_index_sources(data) for data in directories]
        clusters = filter(is_cluster, directories)
        folders = [source.folder for sources in self._sources for source in sources]
        watched = (*folders, *clusters, config.config.file)
        self._watched = [os.fsencode(each.absolute()) for each in watched if each]
        self._unsettled = _CLOCK_TICK + (int(SETTLE_SECONDS * 1e9) if config.config.file else 0)
        self._mapper = map if all(folders) else _calling_at_once()
        self._lock = threading.Lock()
        self._times: list[int] = []
        self._trusted_until = 0
        self._next_look = 0.0
        self._file_readers = with_readers_of(config.config, {})  # also of the sites that have left the file
        self._version: object = None
        self._shards: dict[Groups, Shard] = {}
        self.current(None)

    def current(self, groups: Groups) -> Shard:
        if (now := monotonic()) >= self._next_look or not self._trusted_until:
            try:
                times = [os.stat(index).st_mtime_ns for index in self._watched]  # noqa: PTH116 (twice as fast)
            except FileNotFoundError:
                times = [0]
            if times != self._times or time_ns() > self._trusted_until:
                self._look_again(times)
            self._next_look = now + NOTICE_SECONDS
        return self._shards.get(groups) or self._shard_for(groups)

    def invalidate(self) -> None:
        """Make the next `current` check for changes, for example after a shard has failed."""
        with self._lock:
            self._trusted_until = 0

    def _look_again(self, times: list[int]) -> None:
        with self._lock:
            now = time_ns()
            self._config.poll()
            config = self._config.config
            version = self._read_version(), config
            if version != self._version:
                self._file_readers = with_readers_of(config, self._file_readers)
                self._rules = [Curation.load(data) for data in self._directories]
                self._shards, self._version = {}, version
            self._trusted_until = 0 if abs(now - max(times)) < self._unsettled else now + _LOOK_EVERY
            self._times = times

    def _read_version(self) -> list[object]:
        sources = [source for sources in self._sources for source in sources]
        indexes = self._mapper(lambda at: sources[at].version(), range(len(sources)))
        return [*indexes, *map(curation_version, self._directories)]

    def _shard_for(self, groups: Groups) -> Shard:
        """Visitors whose groups differ only in ones that no site names share a shard."""
        with self._lock:
            curations, key = list(map(self._curation, self._rules)), None
            if groups is not None and OWNER not in groups:
                key = frozenset[str]().union(*(each.readers.distinguishing(groups) for each in curations))
            for curation in curations:
                curation.groups = key
            shard = self._shards.get(key) or self._open(curations)
            if len(self._shards) >= _KEPT_SHARDS:
                self._shards = {}
            self._shards |= {groups: shard, key: shard}
            return shard

    def _open(self, curations: Sequence[Curation]) -> Shard:
        """Open all the indexes as one shard. A cluster may lack some of its shards, but not all."""
        opened: list[OpenShard] = []
        missing = 0
        # The first directory that has a URL shows it.
        for sources, curation in zip(self._sources, curations, strict=True):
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

    def _curation(self, own: Curation) -> Curation:
        """The rules for one directory. Those of the others apply too, but cannot make its sites public."""
        rules, config = self._rules, self._config.config
        stored = {url: groups for rule in rules for url, groups in rule.readers.restricted().items()}
        return Curation(
            [ban for rule in rules for ban in rule.bans],
            [word for rule in rules for word in rule.adult_words],
            {url: boost for rule in reversed(rules) for url, boost in rule.click_boosts.items()},
            with_readers_of(config, stored | own.readers.by_url | self._file_readers),
            config.site_boosts,
        )


def _index_sources(data: Path) -> list[IndexSource]:
    if not is_cluster(data):
        return [LocalIndex(index_of(data))]
    layout = ClusterLayout.load(data)
    folders = layout.folders_here(data)
    sources: list[IndexSource] = [LocalIndex(folder / INDEX_FOLDER) for folder in folders if folder]
    if layout.ray:
        from search.shards.ray.remote import remote_indexes

        sources += remote_indexes(layout, [number for number, folder in enumerate(folders) if not folder])
    return sources


def _calling_at_once() -> Mapper[object]:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(_CALLS_IN_FLIGHT).map
