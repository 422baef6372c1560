"""Writes the rows of passes and of their seeds. history.py reads them."""

import json
import time
from collections.abc import Mapping
from typing import Any

from tse_spider.store import Store
from tse_spider.store.url_status import StatusGroup, statuses_in
from tse_spider.store.visit import State

# A URL that once held a page keeps the reason why the page left.
_NOT_VISITED = """SELECT id FROM urls
    WHERE seed IN (SELECT id FROM seeds WHERE pass = ?1) AND status != 'unlinked'
        AND id NOT IN (SELECT url FROM pages) AND id NOT IN (SELECT url FROM changes)
        AND NOT EXISTS (SELECT 1 FROM visits WHERE pass = ?1 AND visits.url = urls.id)"""


def begin_pass(store: Store, seeds: list[str], options: dict[str, Any], resume_key: str) -> int:
    """Returns its id. Seeds that are already known move to it."""
    insert = "INSERT INTO passes (options, resume_key, started) VALUES (?, ?, ?)"
    pass_id = store.db.execute(insert, (json.dumps(options), resume_key, time.time())).lastrowid or 0
    store.db.executemany(
        "INSERT INTO seeds (url, pass, roots) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET pass = ?2",
        ((url, pass_id, json.dumps([url])) for url in seeds),
    )
    store.pages.private_sites.clear()
    return pass_id


def resume_pass(store: Store, pass_id: int, options: dict[str, Any]) -> None:
    """URLs that could not be fetched are queued again."""
    update = "UPDATE passes SET status = 'running', ended = NULL, login_failed = 0, options = ? WHERE id = ?"
    store.db.execute(update, (json.dumps(options), pass_id))
    retry = "UPDATE visits SET state = ?, tries = 0 WHERE pass = ? AND state = ?"
    store.db.execute(retry, (State.QUEUED, pass_id, State.POSTPONED))


def pages_stored(store: Store, pass_id: int) -> int:
    return store.db.value("SELECT stored FROM passes WHERE id = ?", pass_id) or 0


def add_counts(store: Store, pass_id: int, counts: Mapping[str, int]) -> None:
    if additions := ", ".join(f"{name} = {name} + ?" for name in counts):
        store.db.execute(f"UPDATE passes SET {additions} WHERE id = ?", (*counts.values(), pass_id))


def count_failures(store: Store, pass_id: int) -> tuple[bool, bool]:
    """Update the count. Returns whether the pass reached a page, and whether anything went wrong."""
    reached, faults = store.db.execute(
        f"""UPDATE passes SET failed = (
            SELECT count(*) FROM visits CROSS JOIN urls ON urls.id = visits.url
            WHERE pass = ?1 AND state != ?2 AND status IN {statuses_in(StatusGroup.FAILED)}
        ) WHERE id = ?1 RETURNING reached, failed + withheld + login_failed""",
        (pass_id, State.REFUSED),
    ).fetchall()[0]
    return reached > 0, faults > 0


def set_status(store: Store, pass_id: int, status: str) -> None:
    if status in ("complete", "partial"):
        _retire_unlinked(store, pass_id, is_complete=status == "complete")
    if status not in ("stopped", "stranded", "page-limit"):  # which the next run resumes
        discard_frontier(store, pass_id)
    store.db.execute("UPDATE passes SET status = ? WHERE id = ?", (status, pass_id))


def watch_id(pass_id: int) -> int:
    """What the rows of a watch have in place of a pass's id. A watch has no row in `passes`."""
    return -abs(pass_id)


def discard_watch(store: Store, pass_id: int) -> None:
    _delete_rows(store, watch_id(pass_id))


def _delete_rows(store: Store, frontier_id: int) -> None:
    store.db.execute("DELETE FROM visits WHERE pass = ?", (frontier_id,))
    store.db.execute("DELETE FROM pending WHERE pass = ?", (frontier_id,))


def discard_frontier(store: Store, pass_id: int) -> None:
    """End the pass, so that it cannot be resumed."""
    _delete_rows(store, pass_id)
    discard_watch(store, pass_id)
    store.db.execute("UPDATE passes SET ended = coalesce(ended, ?) WHERE id = ?", (time.time(), pass_id))


def _retire_unlinked(store: Store, pass_id: int, *, is_complete: bool) -> None:
    """Mark the URLs that the pass no longer found. After failures, keep those that a stored link names."""
    unlinked = {url_id for (url_id,) in store.db.execute(_NOT_VISITED, (pass_id,))}
    if not is_complete:
        unlinked -= {link.target for link in store.links.leading_to(unlinked)}
    store.db.executemany(
        "UPDATE urls SET status = 'unlinked', detail = '', target = NULL WHERE id = ?",
        ((url_id,) for url_id in unlinked),
    )


def seeds_of(store: Store, pass_id: int) -> list[tuple[int, str, list[str]]]:
    """Each seed's id, its URL, and the URLs that its scope is measured from."""
    rows = store.db.execute("SELECT id, url, roots FROM seeds WHERE pass = ?", (pass_id,))
    return [(seed, url, json.loads(roots)) for seed, url, roots in rows]


def save_roots(store: Store, seed: int, roots: list[str]) -> None:
    store.db.execute("UPDATE seeds SET roots = ? WHERE id = ?", (json.dumps(roots), seed))
    store.pages.private_sites.clear()


def drop_seeds(store: Store, seeds: list[str]) -> list[int]:
    """Delete the seeds, and end their passes. Returns the ids of the URLs that belonged to them."""
    delete = "DELETE FROM seeds WHERE url IN (SELECT value FROM json_each(?)) RETURNING id, pass"
    passes = dict(store.db.execute(delete, (json.dumps(seeds),)))
    for pass_id in set(passes.values()):
        discard_frontier(store, pass_id)
    owned = "SELECT id FROM urls WHERE seed IN (SELECT value FROM json_each(?))"
    return [url_id for (url_id,) in store.db.execute(owned, (str(list(passes)),))]
