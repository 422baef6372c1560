"""Merges the dumps of a cluster's shards into one temporary store."""

import json
import sqlite3
from typing import Any

import numpy as np

from tse_spider.store import Store
from tse_spider.store.history import Effort, Pass
from tse_spider.store.shard_dump import DumpHeader

Rows = list[tuple[Any, ...]]


class ShardImporter:
    """Imports one shard's dump and maps its ids. It has a method for each kind of batch."""

    def __init__(self, store: Store, shard: int) -> None:
        self._store, self._db, self._shard = store, store.db, shard
        self._seeds: dict[int, int] = {}
        self.headers: list[DumpHeader] = []
        self._db.execute("PRAGMA synchronous=OFF")
        # The URLs that are canonical within their own shard, and so are in its index.
        self._db.execute(
            "CREATE TABLE IF NOT EXISTS indexed (shard, url, PRIMARY KEY (shard, url)) WITHOUT ROWID"
        )

    def header(self, header: DumpHeader) -> None:
        self.headers.append(header)
        self._urls = np.zeros(header.last_url + 1, "<u4")
        self._texts = np.zeros(header.last_text + 1, "<u4")

    def _url(self, url_id: int | None) -> int | None:
        return self._urls.item(url_id) if url_id else None

    def seeds(self, rows: Rows) -> None:
        """A seed's roots come from its own shard, since only that has seen where it redirects to."""
        insert = """INSERT INTO seeds (url, pass, roots) VALUES (?1, 0, ?2)
            ON CONFLICT DO UPDATE SET roots = iif(?3, ?2, roots) RETURNING id"""
        for seed, *row in rows:
            self._seeds[seed] = self._db.execute(insert, row).fetchall()[0][0]

    def sites(self, rows: Rows) -> None:
        """Reports ask only whether a site's figures are those of a current pass, as pass 1 is."""
        for is_current, _, origin, _, *figures in rows:
            insert = f"INSERT OR IGNORE INTO sites VALUES (NULL, ?, ?{', ?' * len(figures)})"
            self._db.execute(insert, (origin, is_current, *figures))

    def urls(self, rows: Rows) -> None:
        self._urls[[url_id for url_id, _ in rows]] = [self._store.urls.ids[url] for _, url in rows]

    def texts(self, rows: Rows) -> None:
        self._texts[[text_id for text_id, _ in rows]] = [self._store.links.text_ids[text] for _, text in rows]

    def statuses(self, rows: Rows) -> None:
        """A URL's own shard decides its status. It is not told of a URL that is linked only with nofollow."""
        update = """UPDATE urls SET status = ?, detail = ?, target = ?, seed = ?, depth = ?, referrer = ?
            WHERE id = ? AND (? OR status = 'unvisited')"""
        new_id, seeds = self._url, self._seeds
        mapped = (
            (status, detail, new_id(target), seeds.get(seed), depth, new_id(referrer), new_id(url), owns)
            for url, status, detail, target, seed, depth, referrer, owns in rows
        )
        self._db.executemany(update, mapped)

    def pages(self, rows: Rows) -> None:
        db, contents = self._db, self._store.pages.contents
        for fingerprint, record, url, _, is_canonical, *traits in rows:
            url, known = self._url(url), self._store.pages.content_with(fingerprint)
            address = self._store.urls.url_of(url or 0) if record else ""
            content = known or contents.write(None, fingerprint, address, record)
            db.execute(
                f"INSERT INTO pages VALUES (?, ?, ?{', ?' * len(traits)})", (url, content, not known, *traits)
            )
            if known and self._store.pages.choose_canonical(known) == url:
                contents.write(known, fingerprint, address, record)
            if is_canonical:
                db.execute("INSERT INTO indexed VALUES (?, ?)", (self._shard, url))

    def profiles(self, rows: Rows) -> None:
        self._db.executemany("INSERT OR IGNORE INTO site_profiles VALUES (?, ?)", rows)

    def links(self, rows: Rows) -> None:
        for source, targets, texts, flags in rows:
            self._store.links.save_arrays(
                self._urls.item(source),
                self._urls[np.frombuffer(targets, "<u4")].tobytes(),
                self._texts[np.frombuffer(texts, "<u4")].tobytes(),
                flags,
            )


def indexed_pages(store: Store, shard: int) -> sqlite3.Cursor:
    """Rows of a URL in the shard's index, and whether it is canonical in the whole cluster."""
    query = """SELECT urls.url, is_canonical FROM indexed JOIN pages USING (url) JOIN urls ON id = pages.url
        WHERE shard = ?"""
    return store.db.execute(query, (shard,))


def record_history(store: Store, passes: list[Pass], efforts: list[Effort]) -> None:
    db = store.db
    for each in passes:
        db.executemany("UPDATE seeds SET pass = ? WHERE url = ?", ((each.id, seed) for seed in each.seeds))
        columns = ("id", *Pass._fields[3:])
        counted = _without_duplicates(store, each)
        db.execute(
            f"INSERT INTO passes (options, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})",
            (json.dumps(each.options), *(getattr(counted, name) for name in columns)),
        )
        db.execute("INSERT INTO pass_runs VALUES (?, 1)", (each.id,))
    totals = [
        sum(getattr(effort, name) for effort in efforts) for name in ("cpu_seconds", "requests", "visited")
    ]
    db.execute(
        "INSERT INTO runs (id, started, seconds, cpu_seconds, requests, visited) VALUES (1, 0, ?, ?, ?, ?)",
        (max((effort.seconds for effort in efforts), default=0), *totals),
    )


def _without_duplicates(store: Store, whole: Pass) -> Pass:
    """Subtract the pages that a shard counted although their canonical URL is on another shard."""
    (duplicates,) = store.db.execute(
        """SELECT count(*) FROM indexed JOIN pages USING (url) JOIN urls ON urls.id = pages.url
        WHERE NOT is_canonical AND seed IN (SELECT id FROM seeds WHERE pass = ?)""",
        (whole.id,),
    ).fetchone()
    old = min(duplicates, whole.unchanged)
    new = min(duplicates - old, whole.added)
    return whole._replace(
        stored=whole.stored - old - new, added=whole.added - new, unchanged=whole.unchanged - old
    )
