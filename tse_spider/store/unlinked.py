"""Retires the URLs that a pass no longer found, so that a mended link leaves the report."""

from tse_spider.store import Store

# A URL that once held a page keeps the reason why the page left.
_NOT_VISITED = """SELECT id FROM urls
    WHERE seed IN (SELECT id FROM seeds WHERE pass = ?1) AND status != 'unlinked'
        AND id NOT IN (SELECT url FROM pages) AND id NOT IN (SELECT url FROM changes)
        AND NOT EXISTS (SELECT 1 FROM visits WHERE pass = ?1 AND visits.url = urls.id)"""


def retire_unlinked(store: Store, pass_id: int, *, is_complete: bool) -> None:
    """A pass with failures may have missed links, so it keeps each URL that a stored link still leads to."""
    unlinked = {url_id for (url_id,) in store.db.execute(_NOT_VISITED, (pass_id,))}
    if not is_complete:
        unlinked -= {link.target for link in store.links.leading_to(unlinked)}
    store.db.executemany(
        "UPDATE urls SET status = 'unlinked', detail = '', target = NULL WHERE id = ?",
        ((url_id,) for url_id in unlinked),
    )
