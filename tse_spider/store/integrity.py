"""Verifies a store."""

from collections.abc import Iterator

from tse_spider.store import Store, StoreError
from tse_spider.store.pages import describe_damage

# Each query counts rows that must not exist.
_FAULTS = {
    "contents without exactly one canonical URL": """
        SELECT count(*) FROM contents
        WHERE (SELECT total(is_canonical) FROM pages WHERE content = contents.id) != 1""",
    "pages without their content or URL": """
        SELECT count(*) FROM pages
        WHERE content NOT IN (SELECT id FROM contents) OR url NOT IN (SELECT id FROM urls)""",
    "pages that the index was never told of": """
        SELECT count(*) FROM pages WHERE is_canonical AND url NOT IN (SELECT url FROM changes)""",
}


def check_store(store: Store) -> None:
    """Raises at the first kind of fault."""
    (verdict,) = store.db.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise StoreError(
            f"{store.path} is damaged: {verdict}; restore a backup, or crawl into another --data"
        )
    for fault, query in _FAULTS.items():
        if count := store.db.execute(query).fetchone()[0]:
            raise StoreError(f"{store.path} is damaged: it holds {count:,} {fault}")
    rows = store.db.execute("SELECT url, content FROM pages ORDER BY content")
    if damaged := [store.urls.url_of(row[0]) for row in rows if not store.pages.is_intact(*row)]:
        raise StoreError(describe_damage(damaged))
    if store.pages.contents.dictionaries.damaged_copies():
        raise StoreError(
            f"{store.path} is damaged: one of the two copies of a compression dictionary is lost;"
            " no page is affected, and the next `tse crawl` or `tse forget` mends it"
        )


def latest_changes(store: Store) -> Iterator[tuple[str, int, bool]]:
    """Each changed URL, the number of its latest change, and whether the index should hold it."""
    return store.db.execute(
        """SELECT urls.url, number, coalesce(is_canonical, 0) FROM changes
        JOIN urls ON urls.id = changes.url LEFT JOIN pages ON pages.url = changes.url"""
    )
