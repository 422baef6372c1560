"""Removing pages that one seed gives up, unless another seed reaches them."""

from collections.abc import Iterable
from dataclasses import replace

from search.errors import TseError
from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.passes import discard_frontier, options_of
from tse_spider.frontier.url_filter import UrlFilter
from tse_spider.frontier.visit import Role, State, Visit
from tse_spider.store import Store
from tse_spider.store.history import Pass

_REPLAY = 0  # the id of a pass that fetches nothing


def forget_seed(store: Store, url: str) -> int:
    """Remove a seed and the pages that only it reaches. Returns how many pages fewer there are."""
    row = store.db.execute("DELETE FROM seeds WHERE url = ? RETURNING id, pass", (url,)).fetchall()
    if not row:
        raise TseError(f"{url} is not a seed here; `tse forget --list` shows those that are")
    seed, pass_id = row[0]
    discard_frontier(store, pass_id)
    owned = store.db.execute("SELECT id FROM urls WHERE seed = ?", (seed,))
    return disown(store, ((url_id, "") for (url_id,) in owned), "forgotten", store.history.passes())


def disown(store: Store, urls: Iterable[tuple[int, str]], status: str, others: list[Pass]) -> int:
    """Give these URL ids, each with a detail, to the other passes' seeds; the unreached meet the status.

    Returns how many pages fewer there are.
    """
    db = store.db
    db.execute("CREATE TEMP TABLE disowned (url INTEGER PRIMARY KEY, detail TEXT)")
    before = len(store.pages)
    if db.executemany("INSERT INTO disowned VALUES (?, ?)", urls).rowcount > 0:
        db.execute("UPDATE urls SET seed = NULL WHERE id IN (SELECT url FROM disowned)")
        db.execute("CREATE TEMP TABLE reached (url INTEGER PRIMARY KEY)")
        for other in others:
            _replay(store, other)
        db.execute(
            "DELETE FROM disowned WHERE url IN reached OR url IN (SELECT url FROM pages WHERE imported)"
        )
        for url_id, detail in db.execute("SELECT url, detail FROM disowned"):
            store.pages.remove(url_id)
            store.links.remove(url_id)
            store.urls.set_url_status(url_id, status, detail)
        _drop(store, "reached")
    _drop(store, "disowned")
    return before - len(store.pages)


def _drop(store: Store, table: str) -> None:
    store.db.execute(f"DROP TABLE temp.{table}")


def _replay(store: Store, past: Pass) -> None:
    """Walk the stored links as that pass would. It claims URLs without a seed, and lists all it reaches."""
    options = replace(options_of(past), order="breadth")
    frontier = Frontier(store, _REPLAY, options, UrlFilter(store, past.id, options))
    frontier.add_seeds()
    while frontier.queue.lengths:
        site = next(iter(frontier.queue.lengths))
        while visit := frontier.queue.next(site):
            _retrace(store, frontier, visit)
    taken_on = "INSERT OR IGNORE INTO reached SELECT url FROM visits WHERE pass = ? AND state != ?"
    store.db.execute(taken_on, (_REPLAY, State.REFUSED))
    discard_frontier(store, _REPLAY)


def _retrace(store: Store, frontier: Frontier, visit: Visit) -> None:
    if visit.role == Role.SEED:
        frontier.add_sitemaps(visit)
    frontier.mark_done(visit, State.REDIRECTING if store.urls.target_of(visit.id) else State.LINKING)
