"""Reads the whole link graph, for link analysis. Banned pages are no part of it."""

import sqlite3

import orjson
from xxhash import xxh3_64

from tse_spider.store import Store
from tse_spider.store.links import INTACT

_COUNTS = "is_canonical AND NOT banned"


def read_pages(store: Store) -> sqlite3.Cursor:
    """Rows of a URL's id, the URL and its private site."""
    return store.db.execute(
        f"SELECT id, urls.url, private_site FROM pages CROSS JOIN urls ON id = pages.url WHERE {_COUNTS}"
    )


def read_links(store: Store) -> sqlite3.Cursor:
    """Rows of a page's id and its three arrays of links."""
    return store.db.execute(
        f"""SELECT source, targets, texts, flags FROM links CROSS JOIN pages ON url = source
        WHERE {_COUNTS} AND {INTACT}"""
    )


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
    """A number that changes with anything that the three readers above give. It is never 0."""
    pages = store.db.execute(
        f"""SELECT url, ifnull(checksum, 0), private_site FROM pages LEFT JOIN links ON source = url
        WHERE {_COUNTS} ORDER BY url"""
    )
    digest = xxh3_64()
    for cursor in (pages, read_aliases(store)):
        while rows := cursor.fetchmany(10_000):
            digest.update(repr(rows).encode())
    return digest.intdigest() | 1


def graph_size(store: Store) -> tuple[int, int]:
    """The highest id of a URL, and the number of links."""
    query = "SELECT (SELECT ifnull(max(id), 0) FROM urls), (SELECT ifnull(sum(length(flags)), 0) FROM links)"
    last_url, links = store.db.execute(query).fetchone()
    return last_url, links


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
