"""One snapshot of a shard's store, as batches of rows with the shard's own ids."""

import sqlite3
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from tse_spider.cluster.partitioner import ShardId
from tse_spider.store import STORE_FILE, Store
from tse_spider.store.history import Effort, Pass
from tse_spider.store.links import INTACT

_ROWS = 10_000
_LARGE_ROWS = 100


class Detail(IntEnum):
    """Each level includes those before it."""

    URL_STATUSES = 0
    LINKS = 1
    CONTENTS = 2


class Outline(NamedTuple):
    passes: list[Pass]
    effort: Effort
    last_url: int
    last_text: int


def dump_shard(folder: Path, shard_id: ShardId, detail: Detail) -> Iterator[tuple[str, Any]]:
    """Each batch with the name of its kind. Ids are introduced before they are used."""
    if not (folder / STORE_FILE).exists():  # no crawl has got this far
        return
    with Store(folder) as store, store.transaction():
        db = store.db
        db.create_function("is_ours", 1, shard_id.owns)
        sizes = db.execute("SELECT (SELECT ifnull(max(id), 0) FROM urls), (SELECT max(id) FROM texts)")
        yield "outline", Outline(store.history.passes(), store.history.effort(), *sizes.fetchone())
        yield from _batches(db, "seeds", "SELECT id, url, roots, is_ours(url) FROM seeds ORDER BY id")
        yield from _batches(
            db, "sites", "SELECT pass IN (SELECT pass FROM seeds), * FROM sites WHERE requests"
        )
        yield from _batches(db, "urls", "SELECT id, url FROM urls ORDER BY id")
        yield from _batches(
            db,
            "statuses",
            """SELECT id, status, detail, target, seed, depth, referrer, is_ours(url) FROM urls
            WHERE status != 'unvisited' AND (status IN ('nofollow', 'forgotten') OR is_ours(url))""",
        )
        blobs, size = (
            ("item, headers, body", _LARGE_ROWS) if detail >= Detail.CONTENTS else ("'', '', ''", _ROWS)
        )
        pages = f"SELECT fingerprint, {blobs}, pages.* FROM pages JOIN contents ON id = content ORDER BY url"
        yield from _batches(db, "pages", pages, size)
        if detail >= Detail.LINKS:
            yield from _batches(db, "texts", "SELECT id, text FROM texts")
            yield from _batches(
                db, "links", f"SELECT source, targets, texts, flags FROM links WHERE {INTACT}", _ROWS // 10
            )


def _batches(db: sqlite3.Connection, kind: str, query: str, size: int = _ROWS) -> Iterator[tuple[str, Any]]:
    cursor = db.execute(query)
    while rows := cursor.fetchmany(size):
        yield kind, rows
