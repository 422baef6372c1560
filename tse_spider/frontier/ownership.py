"""Removing pages that one seed gives up, unless another seed reaches them."""

from collections.abc import Iterable
from dataclasses import replace

from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.passes import discard_frontier, options_of
from tse_spider.frontier.url_filter import UrlFilter
from tse_spider.store import Store
from tse_spider.store.history import Pass
from tse_spider.store.visit import Role, State, Visit

_REPLAY = 0  # the id of a pass that fetches nothing


def drop_seeds(store: Store, seeds: Iterable[str]) -> list[int]:
    """Delete those of the seeds that exist, and return their ids. Their passes cannot be resumed."""
    delete = "DELETE FROM seeds WHERE url = ? RETURNING id, pass"
    rows = [row for seed in seeds for row in store.db.execute(delete, (seed,)).fetchall()]
    for pass_id in {pass_id for _, pass_id in rows}:
        discard_frontier(store, pass_id)
    return [seed_id for seed_id, _ in rows]


def release_seeds(store: Store, seeds: list[str]) -> tuple[set[int], list[int]]:
    """Delete the seeds. Returns the ids of their URLs that no other seed reaches, and of all their URLs."""
    query = "SELECT id FROM urls WHERE seed IN (SELECT value FROM json_each(?))"
    owned = [url_id for (url_id,) in store.db.execute(query, (str(drop_seeds(store, seeds)),))]
    return _reassign(store, owned, store.history.passes()), owned


def disown(store: Store, urls: Iterable[tuple[int, str]], status: str, others: list[Pass]) -> int:
    """Give these URL ids, each with a detail, to the other passes' seeds; the unreached get the status.

    Returns how many pages fewer there are.
    """
    details, before = dict(urls), len(store.pages)
    for url_id in sorted(_reassign(store, list(details), others)):
        store.pages.remove(url_id)
        store.links.remove(url_id)
        store.urls.set_url_status(url_id, status, details[url_id])
    return before - len(store.pages)


def _reassign(store: Store, url_ids: list[int], others: list[Pass]) -> set[int]:
    """Give each URL to a seed of another pass that reaches it. Returns the rest, without imported pages."""
    db, unreached = store.db, set(url_ids)
    db.execute("UPDATE urls SET seed = NULL WHERE id IN (SELECT value FROM json_each(?))", (str(url_ids),))
    unreached -= {url_id for (url_id,) in db.execute("SELECT url FROM pages WHERE imported")}
    for other in others if url_ids else ():
        unreached -= _replay(store, other)
    return unreached


def _replay(store: Store, past: Pass) -> set[int]:
    """Walk the stored links as that pass would. It claims URLs without a seed, and returns all it reaches."""
    options = replace(options_of(past), order="breadth")
    frontier = Frontier(store, _REPLAY, options, UrlFilter(store, past.id, options))
    frontier.add_seeds()
    while frontier.queue.lengths:
        site = next(iter(frontier.queue.lengths))
        while visit := frontier.queue.next(site):
            _retrace(store, frontier, visit)
    reached = {visit.id for visit in frontier.queue.visits("state != ?", State.REFUSED)}
    discard_frontier(store, _REPLAY)
    return reached


def _retrace(store: Store, frontier: Frontier, visit: Visit) -> None:
    if visit.role == Role.SEED:
        frontier.add_sitemaps(visit)
    frontier.mark_done(visit, State.REDIRECTING if store.urls.target_of(visit.id) else State.LINKING)
