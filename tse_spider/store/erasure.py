"""Deletes what `tse forget` names from one store, and then from the free space of its files."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from tse_spider.store import Store, StoreError
from tse_spider.store.garbage import collect_garbage, orphans_of

_IDS = "(SELECT value FROM json_each(?1))"
_DELETE_URLS = (
    f"""UPDATE urls SET status = 'forgotten', detail = '', target = NULL, seed = NULL, depth = NULL,
        referrer = NULL, withdrawn = 0 WHERE id IN {_IDS}""",
    f"DELETE FROM visits WHERE url IN {_IDS}",
    f"DELETE FROM pending WHERE url IN {_IDS}",
    f"DELETE FROM watched WHERE url IN {_IDS}",
    f"DELETE FROM listings WHERE url IN {_IDS}",
    f"DELETE FROM files WHERE url IN {_IDS}",
)


class Owner(NamedTuple):
    """A URL's shortest path from a seed. It names URLs, since each shard has its own ids."""

    url: str
    seed: str | None
    depth: int | None
    referrer: str | None


class Erasure(msgspec.Struct):
    """What to delete from a collection. Applying it twice does no harm."""

    seeds: list[str]
    urls: list[str]
    new_owners: list[Owner]  # of the URLs that stay although their seed goes


def urls_where(store: Store, is_wanted: Callable[[str], bool]) -> set[int]:
    return {url_id for url_id, url in store.db.execute("SELECT id, url FROM urls") if is_wanted(url)}


def duplicates_of(store: Store, url_ids: Iterable[int]) -> set[int]:
    """The other URLs that hold the same content as any of these."""
    own = set(url_ids)
    query = f"SELECT url FROM pages WHERE content IN (SELECT content FROM pages WHERE url IN {_IDS})"
    return {url_id for (url_id,) in store.db.execute(query, (json.dumps(list(own)),))} - own


def plan_erasure(store: Store, seeds: list[str], url_ids: set[int], reassigned: Iterable[int]) -> Erasure:
    """With these URLs go those that redirect to them, and those that only they lead to."""
    redirects = """WITH RECURSIVE gone (id) AS (
        SELECT value FROM json_each(?) UNION SELECT urls.id FROM urls JOIN gone ON target = gone.id
        WHERE urls.id NOT IN (SELECT url FROM pages) AND url NOT IN (SELECT url FROM seeds)
    ) SELECT id FROM gone"""
    url_ids = {url_id for (url_id,) in store.db.execute(redirects, (json.dumps(list(url_ids)),))}
    url_ids.update(orphans_of(store, url_ids))
    owners = store.db.execute(
        f"""SELECT urls.url, seeds.url, urls.depth, referrer.url FROM urls
        LEFT JOIN seeds ON seeds.id = urls.seed LEFT JOIN urls AS referrer ON referrer.id = urls.referrer
        WHERE urls.id IN {_IDS}""",
        (json.dumps([url_id for url_id in reassigned if url_id not in url_ids]),),
    )
    return Erasure(seeds, list(map(store.urls.url_of, sorted(url_ids))), list(map(Owner._make, owners)))


def known_ids(store: Store, urls: Iterable[str]) -> Iterator[int]:
    return filter(None, map(store.urls.find, urls))


def apply_erasure(store: Store, erasure: Erasure) -> None:
    """Call it in a transaction. The URLs' own rows stay until the index has dropped their pages."""
    db, url_ids = store.db, list(known_ids(store, erasure.urls))
    db.executemany(
        """UPDATE urls SET seed = (SELECT id FROM seeds WHERE url = ?2), depth = ?3,
        referrer = (SELECT id FROM urls WHERE url = ?4) WHERE url = ?1 AND seed IS NOT NULL""",
        erasure.new_owners,
    )
    for url_id in url_ids:
        store.pages.remove(url_id)
        store.links.remove(url_id)
    for statement in _DELETE_URLS:
        db.execute(statement, (json.dumps(url_ids),))
    _delete_mentions(store, set(erasure.urls))


def _delete_mentions(store: Store, urls: set[str]) -> None:
    """Delete these URLs from the columns that hold a URL as text."""
    db = store.db
    db.create_function("is_erased", 1, urls.__contains__)
    db.create_function("names_erased", 1, lambda message: _names_any(msgspec.msgpack.decode(message), urls))
    store.outbox.drop_ended()
    db.execute("DELETE FROM outbox WHERE names_erased(message)")
    db.execute(
        """UPDATE sites SET sitemaps =
        (SELECT json_group_array(value) FROM json_each(sitemaps) WHERE NOT is_erased(value))"""
    )
    db.execute(
        """DELETE FROM metadata WHERE CASE WHEN name LIKE 'cookies %'
        THEN EXISTS (SELECT 1 FROM json_tree(metadata.value) WHERE is_erased(atom)) END"""
    )


def _names_any(fields: list[object], urls: set[str]) -> bool:
    return any(field in urls for field in fields if isinstance(field, str))


def purge(store: Store, is_shard: bool) -> None:
    """Leave no deleted byte in the store's files. Call it once the index is up to date.

    SQLite's secure_delete is not enough: rows that were moved within the file leave copies behind.
    """
    with store.transaction():
        collect_garbage(store, is_shard=is_shard, everything=True)
    store.db.execute("VACUUM")
    if store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise StoreError(
            f"another command is still reading the deleted pages in {store.path};"
            " run the same command again when it has ended"
        )
