"""The merged store: a temporary store with what one process would have stored for the cluster's crawl.

Link analysis, the choice among duplicates, reports and exports all run on it unchanged. It is on disk, in the
cluster's data directory, and lacks the frontier and, unless they are asked for, the pages' contents.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from search.common.data_dir import STORE_FILE
from tse_spider.cluster.crawl.passes import merged
from tse_spider.cluster.partitioner import ShardId
from tse_spider.cluster.rpc import ShardClient
from tse_spider.store import Store
from tse_spider.store.lock import is_locked
from tse_spider.store.shard_dump import Detail, dump_store
from tse_spider.store.shard_import import ShardImporter, record_history

_PREFIX = ".merged_store-"


@contextmanager
def merged_shards(shards: ShardClient, detail: Detail) -> Iterator[Store]:
    parent = shards.data if os.access(shards.data, os.W_OK) else None
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as folder,
        Store(Path(folder), create=True) as store,
    ):
        headers = []
        for shard_id, handle in zip(shards.shard_ids, shards.handles, strict=True):
            importer = ShardImporter(store, shard_id.number)
            for kind, batch in handle.stream("stream", _dump_shard, shard_id, detail):
                with store.transaction():
                    getattr(importer, kind)(batch)
            headers += importer.headers
        with store.transaction():
            passes = merged([header.passes for header in headers])
            record_history(store, passes, [header.effort for header in headers])
        store.data = shards.data  # where bans and searches are recorded
        yield store


def remove_abandoned(data: Path) -> None:
    """Delete the merged stores that killed commands left behind."""
    for lock in data.glob(f"{_PREFIX}*/lock"):
        if not is_locked(lock.parent):
            shutil.rmtree(lock.parent, ignore_errors=True)


def _dump_shard(folder: Path, shard_id: ShardId, detail: Detail) -> Iterator[tuple[str, Any]]:
    if (folder / STORE_FILE).exists():  # or else no crawl has got this far
        with Store(folder) as store, store.transaction():
            yield from dump_store(store, shard_id.owns, detail)
