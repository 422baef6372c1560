"""An index that can be opened as a shard, and watched for changes."""

import math
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import numpy as np

from search.common.data_dir import INDEX_FOLDER
from search.common.files import identity, replace_durably
from search.executor.shard import Shard
from search.index.arrayfile import Array, damaged
from search.index.commit import SegmentCommit
from search.index.locations import page_keys
from search.index.manifest import generations, latest_toc
from search.index.model_vectors import model_file_names, open_model_vectors
from search.index.opening import open_index
from search.index.vectors import Vectors
from search.moderation.curation import Curation
from search.shards.local_shard import LocalShard

# In a shard's index: the keys (i64, little-endian) of pages whose content another shard shows.
COPIES_FILE = "copies.keys"


class OpenShard(Shard, Protocol):
    def keys(self) -> Array:
        """The keys of its live pages."""


class IndexSource(Protocol):
    folder: Path | None  # on this machine; its time changes with every commit

    def version(self) -> object:
        """A value that changes whenever `open` would give a different shard."""

    def open(self, curation: Curation, shadowed: Array) -> OpenShard:
        """Open the latest commit, without the pages whose keys are in `shadowed`. Raises TseError."""


class LocalIndex:
    def __init__(self, index: Path) -> None:
        self.folder: Path | None = index
        self._index = index
        self._commit: object = None
        self._segments: list[SegmentCommit] = []
        self._model_vectors: dict[str, Vectors] = {}
        self._next_expiry = math.inf
        self._last_expiry = 0.0

    def version(self) -> object:
        if self._next_expiry <= time.time():
            self._last_expiry = self._next_expiry
        return (
            self._latest_commit(),
            identity(self._index / COPIES_FILE),
            self._last_expiry,
            model_file_names(self._index),
        )

    def open(self, curation: Curation, shadowed: Array) -> OpenShard:
        if (commit := self._latest_commit()) != self._commit:
            self._segments, self._commit = open_index(self._index, self._segments)[1], commit
        self._model_vectors = open_model_vectors(self._index, self._model_vectors, copy=True)
        shadowed = np.concatenate([shadowed, read_copies(self._index)])
        shard = LocalShard(self._segments, curation, shadowed, [*self._model_vectors.values()])
        self._next_expiry = shard.next_expiry
        return shard

    def _latest_commit(self) -> object:
        toc = latest_toc(self._index)
        return toc, toc and identity(toc)


def index_of(data: Path) -> Path:
    """The index of a data directory. An index that was copied alone may be named directly."""
    return data if generations(data) else data / INDEX_FOLDER


def save_copies(index: Path, urls: Iterable[str]) -> None:
    replace_durably(index / COPIES_FILE, page_keys(urls).tobytes())


def read_copies(index: Path) -> Array:
    path = index / COPIES_FILE
    content = path.read_bytes() if path.exists() else b""
    if len(content) % 8:
        raise damaged(path, "is cut short")
    return np.frombuffer(content, "<i8")
