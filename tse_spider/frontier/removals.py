"""Which pages leave the collection when a pass ends.

A page leaves only on evidence. Evidence against most of a site at once is more likely an outage, a bad
deployment or a login wall, and waits for the user's word.
"""

from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.ownership import disown
from tse_spider.frontier.visit import Role, State
from tse_spider.store import Store

EVIDENCE = ("not-found", "moved", "noindex", "robots", "dropped", "duplicate")
MANY_PAGES = 8  # fewer may go unquestioned while the seed itself is well
MANY_LOOKALIKES = 2  # pages that all turn into one other page, such as a maintenance notice


def doubt(store: Store, frontier: Frontier, url_id: int, fingerprint: str | None = None) -> None:
    """Note evidence against the URL's page, if it holds one."""
    store.db.execute(
        "INSERT OR REPLACE INTO doubts SELECT url, ?, ? FROM pages WHERE url = ? AND NOT imported",
        (frontier.id, fingerprint, url_id),
    )


def apply_removals(store: Store, frontier: Frontier, *, confirmed: bool) -> None:
    removed = _remove_excluded(store, frontier)
    _drop_weak_doubts(store, frontier)
    before, withheld = len(store.pages), 0
    for seed, (lost, is_suspect) in _losses(store, frontier).items():
        if is_suspect and not confirmed:
            withheld += lost
        else:
            _remove_doubted(store, frontier, seed)
    store.db.execute(
        "UPDATE passes SET removed = removed + ?, withheld = ? WHERE id = ?",
        (removed + before - len(store.pages), withheld, frontier.id),
    )


def _remove_excluded(store: Store, frontier: Frontier) -> int:
    refused = frontier.queue.visits(
        "state = ? AND urls.seed = visits.seed AND visits.url IN (SELECT url FROM pages)", State.REFUSED
    )
    excluded = [(visit.id, why) for visit in refused if (why := frontier.url_filter.exclusion(visit))]
    if not excluded:
        return 0
    return disown(
        store, excluded, "excluded", [each for each in store.history.passes() if each.id != frontier.id]
    )


def _drop_weak_doubts(store: Store, frontier: Frontier) -> None:
    """Clear pages that answered after all, or whose redirect leads to a login."""
    store.db.execute(
        f"""WITH RECURSIVE chain (page, step) AS (
            SELECT url, url FROM doubts WHERE pass = ?1
            UNION SELECT page, target FROM chain JOIN urls ON id = step WHERE target IS NOT NULL
        )
        DELETE FROM doubts WHERE pass = ?1 AND (
            (SELECT status FROM urls WHERE id = doubts.url) NOT IN {EVIDENCE}
            OR url IN (
                SELECT page FROM chain JOIN urls ON id = step LEFT JOIN pages ON pages.url = step
                WHERE step != page AND (status = 'login' OR login_wall)
            )
        )""",
        (frontier.id,),
    )


def _losses(store: Store, frontier: Frontier) -> dict[int, tuple[int, bool]]:
    """For each seed with doubted pages: how many contents it would lose, and whether that is suspect."""
    doubted = store.db.execute(
        """SELECT seed, count(fingerprint), count(DISTINCT content) FILTER (WHERE NOT EXISTS (
            SELECT 1 FROM pages AS twin
            WHERE twin.content = pages.content AND twin.url NOT IN (SELECT url FROM doubts)
        ))
        FROM doubts JOIN pages USING (url) JOIN visits USING (pass, url) WHERE pass = ? GROUP BY seed""",
        (frontier.id,),
    ).fetchall()
    if not doubted:
        return {}
    rows = store.db.execute(
        """SELECT visits.seed, count(DISTINCT content), max(role = ?) FROM visits
        JOIN urls ON urls.id = visits.url LEFT JOIN pages ON pages.url = visits.url
        WHERE pass = ? AND state = ? AND status IN ('stored', 'sitemap') GROUP BY 1""",
        (Role.SEED, frontier.id, State.LINKING),
    )
    healthy = {seed: (pages, seed_is_well) for seed, pages, seed_is_well in rows}
    losses = {}
    for seed, lookalikes, lost in doubted:
        pages, seed_is_well = healthy.get(seed, (0, False))
        is_sweeping = lost >= MANY_PAGES or lookalikes >= MANY_LOOKALIKES or not seed_is_well
        losses[seed] = (lost, lost > pages and is_sweeping)
    return losses


def _remove_doubted(store: Store, frontier: Frontier, seed: int) -> None:
    rows = store.db.execute(
        """DELETE FROM doubts WHERE pass = ?1
        AND (SELECT seed FROM visits WHERE pass = ?1 AND visits.url = doubts.url) = ?2
        RETURNING url, fingerprint""",
        (frontier.id, seed),
    )
    for url_id, fingerprint in rows.fetchall():
        if fingerprint is None:
            store.pages.remove(url_id)
            if frontier.queue.state(url_id) != State.LINKING:
                store.links.remove(url_id)
        elif content := store.pages.content_with(fingerprint):
            store.pages.make_duplicate(url_id, content)
            store.urls.set_url_status(url_id, "stored")
