"""Reads the whole link graph, for link analysis. Banned pages are no part of it."""

import sqlite3
from collections.abc import Iterator, Sequence

import orjson
from xxhash import xxh3_64

from tse_spider.store import Store
from tse_spider.store.links import INTACT

_COUNTS = "is_canonical AND NOT banned"

LinkRow = tuple[int, bytes, bytes, bytes]  # a page's id, and the targets, texts and flags of its links


def read_pages(store: Store) -> sqlite3.Cursor:
    """Rows of a URL's id, the URL and its private site."""
    return store.db.execute(
        f"SELECT id, urls.url, private_site FROM pages CROSS JOIN urls ON id = pages.url WHERE {_COUNTS}"
    )


def read_page_ids(store: Store) -> list[int]:
    return _numbers(store, f"SELECT json_group_array(url) FROM pages WHERE {_COUNTS}")


def read_hosts(store: Store) -> Iterator[tuple[str, list[int]]]:
    """For each origin, its host and the ids of its URLs. Only one URL of each origin is decoded."""
    in_range = "SELECT json_group_array(id) FROM urls WHERE url >= ?1 || '/' AND url < ?1 || '0'"
    passed = ""
    while url := store.db.value("SELECT min(url) FROM urls WHERE url > ?", passed):
        *start, _ = url.split("/", 3)
        passed = url
        if len(start) == 3:
            yield start[2], _numbers(store, in_range, origin := "/".join(start))
            passed = max(url, f"{origin}/\U0010ffff")


def read_ids(store: Store, urls: Sequence[str]) -> sqlite3.Cursor:
    """Rows of an id and a URL, for those of these URLs that the store has."""
    query = "SELECT urls.id, url FROM json_each(?) CROSS JOIN urls ON url = value"
    return store.db.execute(query, (orjson.dumps(urls).decode(),))


def read_links(store: Store, sources: list[int] | None = None) -> Iterator[LinkRow]:
    """Those of all pages, or of these."""
    query = f"""SELECT source, targets, texts, flags FROM links CROSS JOIN pages ON url = source
        WHERE {_COUNTS} AND {INTACT}"""
    if sources is None:
        return store.db.execute(query)
    chosen = orjson.dumps(sources).decode()
    return store.db.execute(f"{query} AND source IN (SELECT value FROM json_each(?))", (chosen,))


def read_targets(store: Store, ids: range) -> tuple[list[int], list[int], bytes]:
    """Those of these URL ids that have links, how many each has, and all the targets, which may be damaged.

    This is several times faster than `read_links`.
    """
    query = """SELECT json_group_array(source), json_group_array(length(targets) / 4),
        CAST(group_concat(targets, '') AS BLOB) FROM links
        WHERE source >= ? AND source < ? AND typeof(targets) = 'blob' AND length(targets) % 4 = 0"""
    sources, counts, targets = store.db.execute(query, (ids.start, ids.stop)).fetchone()
    return orjson.loads(sources), orjson.loads(counts), targets or b""


def _numbers(store: Store, query: str, *parameters: object) -> list[int]:
    numbers: list[int] = orjson.loads(store.db.value(query, *parameters) or "[]")
    return numbers


def read_aliases(store: Store) -> sqlite3.Cursor:
    """Rows of two ids: a redirect and its target, or a duplicate and its canonical URL.

    A redirect that leads out of a private site is left out.
    """
    stays = "private_site(url) IN ('', private_site((SELECT url FROM urls AS other WHERE id = urls.target)))"
    return store.db.execute(
        f"""SELECT id, target FROM urls WHERE target IS NOT NULL AND id NOT IN (SELECT url FROM pages)
            AND {stays if store.pages.private_sites else 1}
        UNION ALL SELECT duplicate.url, canonical.url FROM pages AS duplicate
        JOIN pages AS canonical USING (content) WHERE NOT duplicate.is_canonical AND canonical.is_canonical"""
    )


def graph_digest(store: Store) -> int:
    """A number that changes with anything that the readers above give. It is never 0."""
    pages = store.db.execute(
        f"""SELECT url, ifnull(checksum, 0), private_site FROM pages LEFT JOIN links ON source = url
        WHERE {_COUNTS} ORDER BY url"""
    )
    digest = xxh3_64()
    for cursor in (pages, read_aliases(store)):
        while rows := cursor.fetchmany(10_000):
            digest.update(repr(rows).encode())
    return digest.intdigest() | 1


def last_url_id(store: Store) -> int:
    return store.db.value("SELECT max(id) FROM urls") or 0


def count_links(store: Store) -> int:
    return store.db.value("SELECT sum(length(flags)) FROM links") or 0


def read_texts(store: Store, text_ids: list[int], end: bytes) -> tuple[list[int], bytes]:
    """The ids in the order of reading, and their link texts, each followed by `end`.

    The texts are valid UTF-8, which the index needs, even if one is damaged.
    """
    query = """SELECT json_group_array(texts.id), CAST(group_concat(text, ?) AS BLOB)
        FROM json_each(?) CROSS JOIN texts ON texts.id = value"""
    found, joined = store.db.execute(query, (end, orjson.dumps(text_ids).decode())).fetchone()
    ids, joined = orjson.loads(found), joined + end if joined else b""
    is_sound = joined.count(end) == len(ids) and "\ufffd" not in joined.replace(end, b" ").decode(
        errors="replace"
    )
    if not is_sound:
        rows = (store.db.execute("SELECT text FROM texts WHERE id = ?", (each,)).fetchone() for each in ids)
        joined = b"".join(text.encode().replace(end, b" ") + end for (text,) in rows)
    return ids, joined
