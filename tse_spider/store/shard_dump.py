"""Reads one snapshot of a shard's store as batches of rows, which shard_import.py merges."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, NamedTuple

from tse_spider.store import Store
from tse_spider.store.blobs import DamagedBlobError
from tse_spider.store.history import Effort, Pass
from tse_spider.store.links import INTACT

_ROWS = 10_000  # in a batch
_LARGE_ROWS = 100


class Detail(IntEnum):
    """How much to dump. Each level includes those before it."""

    URL_STATUSES = 0
    LINKS = 1
    CONTENTS = 2


class DumpHeader(NamedTuple):
    passes: list[Pass]
    effort: Effort
    last_url: int  # the highest ids
    last_text: int


def dump_store(store: Store, owns: Callable[[str], bool], detail: Detail) -> Iterator[tuple[str, Any]]:
    """Each batch with the name of its kind. Ids are the shard's own, and are listed before they are used."""
    db = store.db

    def batches(kind: str, query: str, size: int = _ROWS) -> Iterator[tuple[str, Any]]:
        cursor = db.execute(query)
        while rows := cursor.fetchmany(size):
            yield kind, rows

    def unpacked(dictionary: int, blob: bytes) -> bytes | None:
        try:
            return store.pages.contents.unpack(dictionary, blob)
        except DamagedBlobError:
            return None

    db.create_function("unpacked", 2, unpacked)
    db.create_function("is_ours", 1, owns)
    sizes = db.execute("SELECT (SELECT ifnull(max(id), 0) FROM urls), (SELECT max(id) FROM texts)")
    yield "header", DumpHeader(store.history.passes(), store.history.effort(), *sizes.fetchone())
    yield from batches("seeds", "SELECT id, url, roots, is_ours(url) FROM seeds ORDER BY id")
    yield from batches("sites", "SELECT pass IN (SELECT pass FROM seeds), * FROM sites WHERE requests")
    yield from batches("urls", "SELECT id, url FROM urls ORDER BY id")
    yield from batches(
        "statuses",
        """SELECT id, status, detail, target, seed, depth, referrer, is_ours(url) FROM urls
        WHERE status != 'unvisited' AND (status IN ('nofollow', 'forgotten') OR is_ours(url))""",
    )
    record, size = (
        ("unpacked(dictionary, record)", _LARGE_ROWS) if detail >= Detail.CONTENTS else ("NULL", _ROWS)
    )
    pages = f"SELECT fingerprint, {record}, pages.* FROM pages JOIN contents ON id = content ORDER BY url"
    yield from batches("pages", pages, size)
    yield from batches("profiles", "SELECT origin, profile FROM site_profiles")
    if detail >= Detail.LINKS:
        yield from batches("texts", "SELECT id, text FROM texts")
        yield from batches("links", f"SELECT source, targets, texts, flags FROM links WHERE {INTACT}", 1000)
