"""The merged store: a temporary store with what one process would have stored for the cluster's crawl.

Link analysis, the choice among duplicates, reports and exports all run on it unchanged. It is on disk, in the
cluster's data directory, and lacks the frontier and, unless they are asked for, the pages' contents.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tse_spider.cluster.crawl.passes import COUNTS, merged
from tse_spider.cluster.rpc import ShardClient
from tse_spider.store import Store
from tse_spider.store.history import Pass
from tse_spider.store.lock import is_locked
from tse_spider.store.shard_dump import Detail, Outline, dump_shard

_PREFIX = ".merged_store-"

Rows = list[tuple[Any, ...]]


@contextmanager
def merged_shards(shards: ShardClient, detail: Detail) -> Iterator[Store]:
    """Besides a store's tables it has `indexed`: the URLs that each shard keeps, and so has in its index."""
    parent = shards.data if os.access(shards.data, os.W_OK) else None
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as folder,
        Store(Path(folder), create=True) as merged_store,
    ):
        merged_store.db.execute("PRAGMA synchronous=OFF")
        merged_store.db.execute(
            "CREATE TABLE indexed (shard INTEGER, url INTEGER, PRIMARY KEY (shard, url)) WITHOUT ROWID"
        )
        outlines = []
        for shard_id, handle in zip(shards.shard_ids, shards.handles, strict=True):
            importer = ShardImporter(merged_store, shard_id.number)
            for kind, batch in handle.stream("flow", dump_shard, shard_id, detail):
                with merged_store.transaction():
                    getattr(importer, kind)(batch)
            outlines += importer.outlines
        with merged_store.transaction():
            _record_history(merged_store, outlines)
        merged_store.data = shards.data  # where bans and searches are recorded
        yield merged_store


def remove_abandoned(data: Path) -> None:
    """Those of commands that were killed."""
    for lock in data.glob(f"{_PREFIX}*/lock"):
        if not is_locked(lock.parent):
            shutil.rmtree(lock.parent, ignore_errors=True)


class ShardImporter:
    """Imports one shard's dump and maps its ids. It has a method for each kind of batch."""

    def __init__(self, merged_store: Store, shard: int) -> None:
        self._atlas, self._db, self._shard = merged_store, merged_store.db, shard
        self._seeds: dict[int, int] = {}
        self.outlines: list[Outline] = []

    def outline(self, outline: Outline) -> None:
        self.outlines.append(outline)
        self._urls = np.zeros(outline.last_url + 1, "<u4")
        self._texts = np.zeros(outline.last_text + 1, "<u4")

    def _url(self, url_id: int | None) -> int | None:
        return self._urls.item(url_id) if url_id else None

    def seeds(self, rows: Rows) -> None:
        """Only its owner has seen where a seed redirects to."""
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
        self._urls[[url_id for url_id, _ in rows]] = [self._atlas.urls.ids[url] for _, url in rows]

    def texts(self, rows: Rows) -> None:
        self._texts[[text_id for text_id, _ in rows]] = [self._atlas.links.text_ids[text] for _, text in rows]

    def statuses(self, rows: Rows) -> None:
        """A URL's owner has the last word. It never hears of one that is linked only with nofollow."""
        self._db.executemany(
            """UPDATE urls SET status = ?, detail = ?, target = ?, seed = ?, depth = ?, referrer = ?
            WHERE id = ? AND (? OR status = 'unvisited')""",
            (
                (
                    status,
                    detail,
                    self._url(target),
                    self._seeds.get(seed),
                    depth,
                    self._url(referrer),
                    self._url(url),
                    owns,
                )
                for url, status, detail, target, seed, depth, referrer, owns in rows
            ),
        )

    def pages(self, rows: Rows) -> None:
        db = self._db
        for fingerprint, item, headers, body, url, _, is_kept, *traits in rows:
            url, known = self._url(url), self._atlas.pages.content_with(fingerprint)
            row = (fingerprint, item, headers, body)
            content = known or db.execute("INSERT INTO contents VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
            db.execute(
                f"INSERT INTO pages VALUES (?, ?, ?{', ?' * len(traits)})", (url, content, not known, *traits)
            )
            if known and self._atlas.pages.choose_canonical(known) == url:
                db.execute(
                    "UPDATE contents SET item = ?, headers = ?, body = ? WHERE id = ?", (*row[1:], known)
                )
            if is_kept:
                db.execute("INSERT INTO indexed VALUES (?, ?)", (self._shard, url))

    def links(self, rows: Rows) -> None:
        for source, targets, texts, flags in rows:
            self._atlas.links.save_arrays(
                self._urls.item(source),
                self._urls[np.frombuffer(targets, "<u4")].tobytes(),
                self._texts[np.frombuffer(texts, "<u4")].tobytes(),
                flags,
            )


def _record_history(merged_store: Store, outlines: list[Outline]) -> None:
    db = merged_store.db
    for each in merged([outline.passes for outline in outlines]):
        db.executemany("UPDATE seeds SET pass = ? WHERE url = ?", ((each.id, seed) for seed in each.seeds))
        columns = ("id", "job", "status", "started", "ended", *COUNTS)
        counted = _without_copies(merged_store, each)
        db.execute(
            f"INSERT INTO passes (options, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})",
            (json.dumps(each.options), *(getattr(counted, name) for name in columns)),
        )
        db.execute("INSERT INTO pass_runs VALUES (?, 1)", (each.id,))
    efforts = [outline.effort for outline in outlines]
    totals = [
        sum(getattr(effort, name) for effort in efforts) for name in ("cpu_seconds", "requests", "visited")
    ]
    db.execute(
        "INSERT INTO runs (id, started, seconds, cpu_seconds, requests, visited) VALUES (1, 0, ?, ?, ?, ?)",
        (max((effort.seconds for effort in efforts), default=0), *totals),
    )


def _without_copies(merged_store: Store, whole: Pass) -> Pass:
    """Each shard counted its own copy of a page. One that was there before counted as unchanged."""
    (copies,) = merged_store.db.execute(
        """SELECT count(*) FROM indexed JOIN pages USING (url) JOIN urls ON urls.id = pages.url
        WHERE NOT kept AND seed IN (SELECT id FROM seeds WHERE pass = ?)""",
        (whole.id,),
    ).fetchone()
    old = min(copies, whole.unchanged)
    new = min(copies - old, whole.added)
    return whole._replace(
        stored=whole.stored - old - new, added=whole.added - new, unchanged=whole.unchanged - old
    )
