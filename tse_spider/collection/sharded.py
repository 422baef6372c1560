"""A collection whose pages are spread over the shards of a cluster."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from search.common.cluster_layout import ClusterLayout
from search.common.data_dir import INDEX_FOLDER, LAYOUT_FILE, ORIGINAL_LAYOUT_FILE
from search.common.wording import counted
from search.errors import TseError
from search.index.locations import page_keys
from search.moderation.curation import Curation
from search.shards.index_source import COPIES_FILE, read_copies
from tse_spider.cluster.discovery import reach_shards
from tse_spider.cluster.merge.global_signals import publish_signals
from tse_spider.cluster.merge.merged_store import merged_shards
from tse_spider.cluster.partitioner import ShardId, shard_of
from tse_spider.cluster.rpc import LocalHandle, ShardClient
from tse_spider.collection.backup import copy_directory, update_copy
from tse_spider.collection.base import Collection, Writer, raw_response_in
from tse_spider.collection.check import check_directory
from tse_spider.indexing.indexer import Indexer
from tse_spider.store import Store
from tse_spider.store.lock import is_locked, lock_directory
from tse_spider.store.pages import RawResponse
from tse_spider.store.passes import discard_frontier
from tse_spider.store.shard_dump import Detail

_CHUNK_BYTES = 8 << 20


class ShardedCollection(Collection):
    is_sharded = True

    def has_store(self) -> bool:
        return True

    def folders_here(self) -> list[Path]:
        return list(filter(None, ClusterLayout.load(self.data).folders_here(self.data)))

    def read(self, *, contents: bool = False) -> AbstractContextManager[Store]:
        return merged_shards(reach_shards(self.data), Detail.CONTENTS if contents else Detail.LINKS)

    @contextmanager
    def read_index(self) -> Iterator[Path]:
        with self.read(contents=True) as store:
            store.data = store.path.parent
            store.pages.note_all_changed()
            with Indexer(store) as indexer:
                indexer.finish()
            yield store.data / INDEX_FOLDER

    def raw_response(self, url: str) -> RawResponse | None:
        shards = reach_shards(self.data)
        return shards.on(shard_of(url, len(shards.handles)), raw_response_in, url)

    @contextmanager
    def write(self) -> Iterator[Writer]:
        with lock_directory(self.data):
            yield _ShardedWriter(self.data, reach_shards(self.data).handles)

    def check(self) -> str:
        shards, curation = reach_shards(self.data), Curation.load(self.data)
        calls = [(_check_shard, each, is_locked(self.data), curation) for each in shards.shard_ids]
        lines, pages = zip(*shards.call_each("call", calls), strict=True)
        total = f"Every shard is sound: {counted(sum(pages), 'page')} in all."
        return "\n".join([*(f"Shard {number}: {line}" for number, line in enumerate(lines)), total])

    def copy_to(self, folder: Path) -> None:
        """The copy holds its shards itself, so it can be searched and crawled without Ray."""
        layout, shards = ClusterLayout.load(self.data), reach_shards(self.data)
        copy_directory(self.data, folder)
        names = [f"shards/{shard_id.number}" for shard_id in shards.shard_ids]
        for name, handle in zip(names, shards.handles, strict=True):
            (folder / name).mkdir(parents=True)
            if isinstance(handle, LocalHandle):
                copy_directory(handle.folder, folder / name)
                continue
            for relative, chunk in handle.stream("stream", _stream_copy):
                (path := folder / name / relative).parent.mkdir(parents=True, exist_ok=True)
                with path.open("ab") as file:
                    file.write(chunk)
        if layout.ray:
            shutil.copy(folder / LAYOUT_FILE, folder / ORIGINAL_LAYOUT_FILE)
        replace(layout, ray=None, folders=names).save(folder)
        with (copy := ShardedCollection(folder)).write() as writer:
            writer.on_stores(_end_passes)
        update_copy(copy)


class _ShardedWriter(ShardClient):
    @contextmanager
    def draft(self) -> Iterator[Store]:
        with merged_shards(self, Detail.LINKS) as store, store.transaction():
            yield store

    def update_index(self, *, fresh: bool = False, expunge: bool = False) -> int:
        return publish_signals(self, fresh=fresh, expunge=expunge)


def _check_shard(folder: Path, shard_id: ShardId, is_busy: bool, curation: Curation) -> tuple[str, int]:
    """Returns its description, and how many of its pages can be found."""
    line, hidden = check_directory(folder, curation), read_copies(folder / INDEX_FOLDER)
    with Store(folder) as store:
        urls = [page.url for page in store.urls.records("stored")]
        # The file lags behind the store while a command is at work, and stays so if a crawl is killed.
        is_settled = not is_busy and store.history.status() not in ("running", "interrupted")
        if is_settled and len(np.setxor1d(page_keys(store.shard_signals.remote_duplicates()), hidden)):
            raise TseError(
                f"{folder / INDEX_FOLDER / COPIES_FILE} and the store disagree; `tse index` rebuilds it"
            )
    if stray := next((url for url in urls if not shard_id.owns(url)), None):
        raise TseError(f"{folder} holds {stray}, which belongs to shard {shard_of(stray, shard_id.shards)}")
    allowed = [url for url in urls if not curation.is_banned(url)]
    return line, len(np.setdiff1d(page_keys(allowed), hidden))


def _stream_copy(folder: Path) -> Iterator[tuple[Path, bytes]]:
    """The files of a consistent copy of a shard, in chunks, each with its relative path."""
    with tempfile.TemporaryDirectory(prefix=".backup-", dir=folder) as copy:
        copy_directory(folder, Path(copy))
        for path in filter(Path.is_file, Path(copy).rglob("*")):
            with path.open("rb") as file:
                for _ in range(path.stat().st_size // _CHUNK_BYTES + 1):
                    yield path.relative_to(copy), file.read(_CHUNK_BYTES)


def _end_passes(store: Store) -> None:
    """Shards are copied one by one, so the copies may miss a forwarded URL, and must not resume a pass."""
    with store.transaction():
        for each in store.history.passes():
            discard_frontier(store, each.id)
        store.outbox.drop_ended()
