"""Telling each shard's index what only the whole graph shows: link signals, and which pages are copies."""

from pathlib import Path

import msgspec

from search.curation import Curation
from search.document import LinkSignals
from search.shards.members import save_copies
from tse_spider.cluster.atlas import gathered
from tse_spider.cluster.digest import Detail
from tse_spider.cluster.keepers import Shards
from tse_spider.indexer import Indexer
from tse_spider.link_analysis import LinkAnalysis
from tse_spider.store import Store

_BATCH = 10_000
_read_signals = msgspec.msgpack.Decoder(LinkSignals).decode

Row = tuple[str, bytes | None]  # a URL with its signals, or None if another shard shows its content


def publish(shards: Shards, *, fresh: bool = False) -> int:
    """Bring every index up to date, or with `fresh` rebuild it. Returns how many pages can be searched."""
    shards.on_all(_prepare, Curation.load(shards.data))
    with gathered(shards, Detail.LINKS) as atlas:
        signals_of = LinkAnalysis(atlas).signals_of
        query = """SELECT urls.url, kept FROM indexed JOIN pages USING (url) JOIN urls ON urls.id = pages.url
            WHERE shard = ?"""
        for seat in shards.seats:
            cursor = atlas.db.execute(query, (seat.number,))
            while pages := cursor.fetchmany(_BATCH):
                rows = [
                    (url, msgspec.msgpack.encode(signals_of(url)) if kept else None) for url, kept in pages
                ]
                shards.on(seat.number, _take, rows)
        count = len(atlas.pages)
    shards.on_all(_relink, fresh)
    return count


def _prepare(folder: Path, curation: Curation) -> None:
    """Bans come first, or the atlas could choose a banned copy to stand for all the others."""
    with Store(folder, create=True) as store, store.transaction():
        store.pages.honour_bans(curation)
        store.db.execute("DROP TABLE IF EXISTS signals")
        store.db.execute("CREATE TABLE signals (url TEXT PRIMARY KEY, signals BLOB)")


def _take(folder: Path, rows: list[Row]) -> None:
    with Store(folder, write=True) as store, store.transaction():
        store.db.executemany("INSERT OR REPLACE INTO signals VALUES (?, ?)", rows)


def _relink(folder: Path, fresh: bool) -> None:
    with Store(folder, write=True) as store, Indexer(store, fresh=fresh) as indexer:

        def signals_of(url: str) -> LinkSignals:
            row = store.db.execute("SELECT signals FROM signals WHERE url = ?", (url,)).fetchone()
            return _read_signals(row[0]) if row and row[0] else LinkSignals()

        indexer.finish(signals_of)
        copies = store.db.execute("SELECT url FROM signals WHERE signals IS NULL")
        save_copies(folder / "index", (url for (url,) in copies))
