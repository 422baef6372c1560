"""Deletes the rows that nothing refers to any more, so that the store's size follows its content."""

import json
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from tse_spider.store import Store
from tse_spider.store.database import Database
from tse_spider.store.links import INTACT
from tse_spider.store.url_status import StatusGroup, statuses_in

# A collection reads every link. It is due once the store has gained this share of new URLs, link texts or
# changes, and at least this many. So its cost is in proportion to the work that made the garbage.
GROWTH_SHARE = 1 / 8
LEAST_GROWTH = 100

_WAS_DEALT_WITH = f"status NOT IN {statuses_in(StatusGroup.IDLE)} AND status != 'nofollow'"
_FOLDERS = "(SELECT id FROM urls WHERE url IN (SELECT url FROM seeds WHERE url LIKE 'file:%'))"
# Pages, seeds, sitemaps, withdrawn pages, the files of folders, and what an import recorded.
_CONTENT_ROOTS = f"""SELECT url FROM pages UNION ALL SELECT id FROM urls WHERE url IN (SELECT url FROM seeds)
    OR status = 'sitemap' OR withdrawn OR ({_WAS_DEALT_WITH} AND referrer IN {_FOLDERS})
    OR (seed IS NULL AND status NOT IN {statuses_in(StatusGroup.IDLE, StatusGroup.REFUSED)})"""
_WORK_ROOTS = "SELECT url FROM visits UNION ALL SELECT url FROM changes"
# A shard cannot see the links from other shards, so it relies on complete passes to mark URLs as unlinked.
_SHARD_ROOTS = f"SELECT id FROM urls WHERE seed AND {_WAS_DEALT_WITH}"

_DELETE_DEPENDENTS = (
    "DELETE FROM links WHERE source NOT IN (SELECT id FROM urls)",
    "DELETE FROM files WHERE url NOT IN (SELECT id FROM urls)",
    *(
        f"DELETE FROM {table} WHERE url NOT IN (SELECT id FROM urls) OR seed NOT IN (SELECT id FROM seeds)"
        for table in ("watched", "listings")
    ),
    "UPDATE watched SET referrer = NULL WHERE referrer NOT IN (SELECT id FROM urls)",
    """DELETE FROM action_links
    WHERE source NOT IN (SELECT id FROM urls) OR target NOT IN (SELECT id FROM urls)""",
    "DELETE FROM reparse_queue WHERE url NOT IN (SELECT url FROM pages)",
    "UPDATE urls SET referrer = NULL WHERE referrer NOT IN (SELECT id FROM urls)",
    """DELETE FROM sites WHERE NOT EXISTS
        (SELECT 1 FROM urls WHERE url BETWEEN origin || '/' AND origin || '0')""",
    "DELETE FROM metadata WHERE name LIKE 'cookies %' AND name NOT IN (SELECT 'cookies ' || id FROM sites)",
)
_DELETE_OLD_HISTORY = (
    "DELETE FROM passes WHERE id NOT IN (SELECT pass FROM seeds)",
    "DELETE FROM pass_runs WHERE pass NOT IN (SELECT id FROM passes)",
    "DELETE FROM runs WHERE id NOT IN (SELECT run FROM pass_runs)",
)
_SIZES = """SELECT (SELECT ifnull(max(id), 0) FROM urls), (SELECT max(id) FROM texts),
    (SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'changes')"""
_COUNTS = "SELECT (SELECT count(*) FROM urls), (SELECT count(*) FROM texts), (SELECT count(*) FROM pages)"


def collect_garbage(store: Store, *, is_shard: bool = False, everything: bool = False) -> None:
    """Call it in a transaction, while the index is up to date and no pass is running.

    The URL of a removed page outlives one collection, so that `tse why` can tell why the page left.
    With `everything`, the collection is always due, and a forgotten page's URL goes at once.
    """
    db = store.db
    delete_old_history(store)
    store.pages.contents.compact(forgets=everything)
    last = json.loads(store.metadata("last collection") or "{}")
    sizes = db.execute(_SIZES).fetchone()
    if everything or (last and any(size > due for size, due in zip(sizes, last["due"], strict=True))):
        _prune_changes(store, last.get("change", 0), everything)
        roots = f"{_CONTENT_ROOTS} UNION ALL {_WORK_ROOTS}" + f" UNION ALL {_SHARD_ROOTS}" * is_shard
        _delete_unreachable(store, roots)
    elif last:
        return
    sizes, counts = db.execute(_SIZES).fetchone(), db.execute(_COUNTS).fetchone()
    due = [size + max(LEAST_GROWTH, GROWTH_SHARE * count) for size, count in zip(sizes, counts, strict=True)]
    store.set_metadata("last collection", json.dumps({"change": sizes[-1], "due": due}))


def delete_old_history(store: Store) -> None:
    """Delete the passes that later ones have replaced."""
    for statement in _DELETE_OLD_HISTORY:
        store.db.execute(statement)


def orphans_of(store: Store, url_ids: Collection[int]) -> list[int]:
    """The URLs that are known only through links or redirects from these."""
    before, _ = _mark(store.db, _CONTENT_ROOTS)
    after, _ = _mark(store.db, _CONTENT_ROOTS, without=url_ids)
    return list(np.flatnonzero(before & ~after).tolist())


def _prune_changes(store: Store, through: int, forgotten: bool) -> None:
    """Delete the record of old removals. An index that has not seen them can no longer catch up."""
    rows = store.db.execute(
        """DELETE FROM changes WHERE url NOT IN (SELECT url FROM pages)
        AND (number <= ? OR ? AND url IN (SELECT id FROM urls WHERE status = 'forgotten'))
        RETURNING number""",
        (through, forgotten),
    )
    numbers = [int(store.metadata("last pruned change") or 0), *(number for (number,) in rows)]
    store.set_metadata("last pruned change", str(max(numbers)))


def _delete_unreachable(store: Store, roots: str) -> None:
    db = store.db
    for table, is_live in zip(("urls", "texts"), _mark(db, roots), strict=True):
        ids = _ids(db.execute(f"SELECT id FROM {table}"))
        dead = json.dumps(ids[~is_live[ids]].tolist())
        db.execute(f"DELETE FROM {table} WHERE id IN (SELECT value FROM json_each(?))", (dead,))
    for statement in _DELETE_DEPENDENTS:
        db.execute(statement)
    store.clear_caches()


def _mark(
    db: Database, roots: str, without: Collection[int] = ()
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each id of `urls`, and of `texts`, whether links and redirects lead to it from the roots."""
    last_url, last_text, _ = db.execute(_SIZES).fetchone()
    urls, followed = np.zeros((2, last_url + 1), bool)
    texts = np.zeros(last_text + 1, bool)
    texts[0] = True
    urls[_ids(db.execute(roots))] = True
    for (targets,) in db.execute("SELECT targets FROM pending"):
        urls[np.frombuffer(targets, "<u4")] = True
    urls[list(without)], followed[list(without)] = False, True
    links = f"SELECT targets, texts FROM json_each(?) CROSS JOIN links ON source = value WHERE {INTACT}"
    redirects = "SELECT target FROM json_each(?) CROSS JOIN urls ON urls.id = value WHERE target"
    while len(sources := np.flatnonzero(urls & ~followed)):
        followed[sources] = True
        wanted = (json.dumps(sources.tolist()),)
        urls[_ids(db.execute(redirects, wanted))] = True
        cursor = db.execute(links, wanted)
        while rows := cursor.fetchmany(1000):
            for marks, arrays in zip((urls, texts), zip(*rows, strict=True), strict=True):
                marks[np.frombuffer(b"".join(arrays), "<u4")] = True
    return urls, texts


def _ids(rows: Iterable[tuple[int]]) -> NDArray[np.int64]:
    return np.fromiter((row[0] for row in rows), np.int64)
