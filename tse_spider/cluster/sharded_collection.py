"""`tse check`, `index`, `ban`, `forget` and the export of an index, over all the shards of a cluster."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from search.common.wording import counted
from search.errors import TseError
from search.index.locations import page_keys
from search.moderation.curation import Curation
from search.shards.index_source import read_copies
from tse_spider.cluster.discovery import reach_shards
from tse_spider.cluster.merge.duplicates import check_copies
from tse_spider.cluster.merge.global_signals import publish
from tse_spider.cluster.merge.merged_store import merged_shards
from tse_spider.cluster.merge.shard_dump import Detail
from tse_spider.cluster.partitioner import ShardId, shard_of
from tse_spider.cluster.rpc import ShardClient
from tse_spider.collection.check import check_directory
from tse_spider.collection.rules import apply_bans
from tse_spider.frontier.ownership import forget_seed
from tse_spider.frontier.passes import discard_frontier
from tse_spider.indexing.indexer import Indexer
from tse_spider.store import Store
from tse_spider.store.lock import is_locked, lock_directory

_BATCH = 10_000


def check_cluster(data: Path) -> str:
    """Returns a line for each shard and one for the whole, or raises with the first fault."""
    shards = reach_shards(data)
    calls = [(_check, shard_id, is_locked(data)) for shard_id in shards.shard_ids]
    lines, pages = zip(*shards.tell_each("call", calls), strict=True)
    total = f"Every shard is sound: {counted(sum(pages), 'page')} in all."
    return "\n".join([*(f"Shard {number}: {line}" for number, line in enumerate(lines)), total])


def _check(folder: Path, shard_id: ShardId, is_busy: bool) -> tuple[str, int]:
    line = check_directory(folder)
    with Store(folder) as store:
        urls = [page.url for page in store.urls.records("stored")]
        # The file lags behind the store while a command is at work, and stays so if a crawl is killed.
        if not is_busy and store.history.status() not in ("running", "interrupted"):
            check_copies(store)
    if stray := next((url for url in urls if not shard_id.owns(url)), None):
        raise TseError(f"{folder} holds {stray}, which belongs to shard {shard_of(stray, shard_id.shards)}")
    return line, len(np.setdiff1d(page_keys(urls), read_copies(folder / "index")))


def rebuild_indexes(data: Path) -> int:
    """Returns how many pages can be searched."""
    with lock_directory(data):
        return publish(reach_shards(data), fresh=True)


def reselect_canonicals(data: Path) -> None:
    """After the bans have changed. A crawl that holds the directory does this itself."""
    if is_locked(data):
        return
    with lock_directory(data):
        shards = reach_shards(data)
        if any(shards.on_all(apply_bans, Curation.load(data))):
            publish(shards)


@contextmanager
def cluster_index(data: Path) -> Iterator[Path]:
    """One passing index of all the shards' pages."""
    with merged_shards(reach_shards(data), Detail.CONTENTS) as merged_store:
        merged_store.db.execute("INSERT OR IGNORE INTO changes (url) SELECT url FROM pages WHERE kept")
        with Indexer(merged_store) as indexer:
            indexer.finish()
        yield merged_store.data / "index"


def forget_seeds(data: Path, seeds: list[str]) -> tuple[int, int]:
    """Returns how many pages were removed, and how many are left.

    Other seeds may reach a page through any shard, so the merged_store forgets first, and the shards follow.
    """
    with lock_directory(data):
        shards = reach_shards(data)
        with merged_shards(shards, Detail.LINKS) as merged_store:
            with merged_store.transaction():
                merged_store.db.execute(
                    "CREATE TABLE before AS SELECT id, seed FROM urls WHERE seed IS NOT NULL"
                )
                removed = sum(forget_seed(merged_store, seed) for seed in seeds)
            _hand_down_new_owners(merged_store, shards)
        shards.on_all(_drop_seeds, seeds)
        return removed, publish(shards)


def _hand_down_new_owners(merged_store: Store, shards: ShardClient) -> None:
    cursor = merged_store.db.execute(
        """SELECT urls.url, seeds.url, urls.depth, referrer.url FROM before JOIN urls USING (id)
        LEFT JOIN seeds ON seeds.id = urls.seed LEFT JOIN urls AS referrer ON referrer.id = urls.referrer
        WHERE before.seed NOT IN (SELECT id FROM seeds)"""
    )
    while rows := cursor.fetchmany(_BATCH):
        by_shard = defaultdict(list)
        for row in rows:
            by_shard[shard_of(row[0], len(shards.shard_ids))].append(row)
        for number, own in by_shard.items():
            shards.on(number, _reassign, own)


def _reassign(folder: Path, rows: list[tuple[Any, ...]]) -> None:
    """Give each URL to its new seed, or forget it if it has none."""
    with Store(folder, write=True) as store, store.transaction():
        ids = store.urls.ids
        for url, seed, depth, referrer in rows:
            store.db.execute(
                """UPDATE urls SET seed = (SELECT id FROM seeds WHERE url = ?), depth = ?, referrer = ?
                WHERE id = ?""",
                (seed, depth, referrer and ids[referrer], ids[url]),
            )
            if seed is None:
                store.pages.remove(ids[url])
                store.links.remove(ids[url])
                store.urls.set_url_status(ids[url], "forgotten")


def _drop_seeds(folder: Path, seeds: list[str]) -> None:
    with Store(folder, write=True) as store, store.transaction():
        for seed in seeds:
            for (pass_id,) in store.db.execute(
                "DELETE FROM seeds WHERE url = ? RETURNING pass", (seed,)
            ).fetchall():
                discard_frontier(store, pass_id)
