"""Computes link signals and duplicates over all the shards, and sends each shard's index its part."""

from pathlib import Path

import msgspec

from search.common.data_dir import INDEX_FOLDER
from search.document import LinkSignals
from search.index.locations import page_key
from search.index.writing.link_table import LinkTable
from search.moderation.curation import Curation
from search.shards.index_source import save_copies
from tse_spider.cluster.merge.merged_store import merged_shards
from tse_spider.cluster.rpc import ShardClient
from tse_spider.indexing.indexer import Indexer
from tse_spider.indexing.link_analysis import LinkAnalysis
from tse_spider.profiles import update_profiles
from tse_spider.store import Store
from tse_spider.store.curation import apply_curation
from tse_spider.store.shard_dump import Detail
from tse_spider.store.shard_import import indexed_pages

_BATCH = 10_000
_read_signals = msgspec.msgpack.Decoder(LinkSignals).decode


def publish_signals(shards: ShardClient, *, fresh: bool = False, expunge: bool = False) -> int:
    """Bring every index up to date, or with `fresh` rebuild it. Returns how many pages can be searched."""
    curation = Curation.load(shards.data)
    shards.on_stores(_prepare, curation)
    with merged_shards(shards, Detail.LINKS) as merged_store:
        merged_store.pages.private_sites.set_readers(curation.readers)
        analysis = LinkAnalysis(merged_store)
        for shard_id in shards.shard_ids:
            cursor = indexed_pages(merged_store, shard_id.number)
            while pages := cursor.fetchmany(_BATCH):
                signals = map(msgspec.msgpack.encode, analysis.signals_of([url for url, _ in pages]))
                rows = [
                    (page_key(url), url, packed if is_canonical else None)
                    for (url, is_canonical), packed in zip(pages, signals, strict=True)
                ]
                shards.on(shard_id.number, _save_signals, rows)
        count = len(merged_store.pages)
    shards.on_stores(_relink, fresh, expunge)
    return count


def _prepare(store: Store, curation: Curation) -> None:
    """Bans come first, or a banned URL could be chosen as the canonical one."""
    with store.transaction():
        apply_curation(store, curation)
        update_profiles(store)
        store.shard_signals.reset()


def _save_signals(folder: Path, rows: list[tuple[int, str, bytes | None]]) -> None:
    with Store(folder, write=True) as store, store.transaction():
        store.shard_signals.add(rows)


def _relink(store: Store, fresh: bool, expunge: bool) -> None:
    def signals_of(key: int) -> LinkSignals:
        packed = store.shard_signals.get(key)
        return _read_signals(packed) if packed else LinkSignals()

    with Indexer(store, fresh=fresh) as indexer:
        indexer.finish(lambda keys: LinkTable.of(map(signals_of, keys.tolist())), expunge=expunge)
        save_copies(store.data / INDEX_FOLDER, store.shard_signals.remote_duplicates())
    store.shard_signals.drop_signals()
