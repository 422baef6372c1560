"""Beginning, resuming and ending the passes over groups of seeds."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict

import msgspec

from tse_spider.frontier.frontier import Frontier
from tse_spider.options import CrawlOptions
from tse_spider.store import Store
from tse_spider.store.history import Pass
from tse_spider.store.unlinked import retire_unlinked
from tse_spider.store.url_status import StatusGroup, statuses_in
from tse_spider.store.visit import State


def options_of(past: Pass) -> CrawlOptions:
    return msgspec.convert(past.options, CrawlOptions)


def open_pass(
    store: Store,
    seeds: list[str],
    options: CrawlOptions,
    job: str,
    passes: list[Pass],
    make_frontier: Callable[[Store, int, CrawlOptions], Frontier] = Frontier,
) -> Frontier:
    """Resume the pass, among the given ones, that these seeds left unfinished; or else begin one."""
    wanted = set(seeds)
    past = next((each for each in passes if seeds[0] in each.seeds and wanted == set(each.seeds)), None)
    stored_options = json.dumps(asdict(options))
    if past and can_resume(past, options, job):
        update = (
            "UPDATE passes SET status = 'running', ended = NULL, login_failed = 0, options = ? WHERE id = ?"
        )
        store.db.execute(update, (stored_options, past.id))
        retry = "UPDATE visits SET state = ?, tries = 0 WHERE pass = ? AND state = ?"
        store.db.execute(retry, (State.QUEUED, past.id, State.POSTPONED))
        return make_frontier(store, past.id, options)
    insert = "INSERT INTO passes (options, job, started) VALUES (?, ?, ?)"
    pass_id = store.db.execute(insert, (stored_options, job, time.time())).lastrowid or 0
    store.db.executemany(
        "INSERT INTO seeds (url, pass, roots) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET pass = ?2",
        ((url, pass_id, json.dumps([url])) for url in seeds),
    )
    for other in passes:
        if wanted.intersection(other.seeds):
            discard_frontier(store, other.id)
    frontier = make_frontier(store, pass_id, options)
    frontier.add_seeds()
    if options.max_pages is not None:  # known pages go first, so that a refresh does not outgrow the limit
        frontier.add_known_pages()
    return frontier


def can_resume(past: Pass, options: CrawlOptions, job: str) -> bool:
    if past.ended is not None or job not in ("", past.job) or not options.can_resume(options_of(past)):
        return False
    return past.status != "page-limit" or options.max_pages is None or options.max_pages > past.stored


def discard_frontier(store: Store, pass_id: int) -> None:
    """The pass can no longer be resumed."""
    store.db.execute("DELETE FROM visits WHERE pass = ?", (pass_id,))
    store.db.execute("DELETE FROM pending WHERE pass = ?", (pass_id,))
    store.db.execute("UPDATE passes SET ended = coalesce(ended, ?) WHERE id = ?", (time.time(), pass_id))


def close_pass(store: Store, frontier: Frontier, *, is_over: bool, is_stranded: bool) -> None:
    """Record how the run leaves the pass. It is stranded if the sites of all its seeds have died."""
    status = final_status(store, frontier)
    if is_stranded and status == "partial":
        status = "stranded"
    set_status(store, frontier.id, status if is_over else "stopped")


def final_status(store: Store, frontier: Frontier) -> str:
    """Count the pass's failures, and tell its status if there is nothing more that it may fetch."""
    reached, withheld, failed = store.db.execute(
        f"""UPDATE passes SET failed = (
            SELECT count(*) FROM visits CROSS JOIN urls ON urls.id = visits.url
            WHERE pass = ?1 AND state != ?2 AND status IN {statuses_in(StatusGroup.FAILED)}
        ) WHERE id = ?1 RETURNING reached, withheld + login_failed, failed""",
        (frontier.id, State.REFUSED),
    ).fetchall()[0]
    if frontier.queue.lengths:
        return "page-limit"
    return "failed" if not reached else "partial" if failed or withheld else "complete"


def set_status(store: Store, pass_id: int, status: str) -> None:
    if status in ("complete", "partial"):
        retire_unlinked(store, pass_id, is_complete=status == "complete")
    if status not in ("stopped", "stranded", "page-limit"):  # which the next run resumes
        discard_frontier(store, pass_id)
    store.db.execute("UPDATE passes SET status = ? WHERE id = ?", (status, pass_id))
