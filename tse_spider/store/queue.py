"""The frontier's queue: the rows of one pass in the `visits` table."""

from collections import Counter
from collections.abc import Callable, Container

from tse_spider.protocols.urls import origin
from tse_spider.store import Store
from tse_spider.store.memo import Memo
from tse_spider.store.visit import State, Visit

UNREACHED = 2**31  # a depth
URGENT = -1e15  # priorities
AFTER_THE_REST = 1e15

_VISITS = """
    SELECT urls.id, urls.url, visits.seed, visits.depth, role, redirects, streak, tries
    FROM visits {} CROSS JOIN urls ON urls.id = visits.url WHERE pass = ?
"""
_ALL = _VISITS.format("")
_NEXT = _VISITS.format("INDEXED BY queue") + "AND site = ? AND state = 0 ORDER BY priority, visits.url"


class Queue:
    def __init__(
        self,
        store: Store,
        pass_id: int,
        priority: Callable[[str, int, int], float],
        site_of: Callable[[str], str] = origin,
    ) -> None:
        self._db = store.db
        self._private_sites = store.pages.private_sites
        self._site_of = site_of
        self._site_ids = store.sites.ids
        self._pass = pass_id
        self._priority = priority  # of a URL, its depth and its number of inlinks
        self.depths = Memo(self._depth)  # the shortest known path to each URL id
        self.count_rows()

    def count_rows(self) -> None:
        rows = self._db.execute(
            "SELECT site, count(*) FROM visits WHERE pass = ? AND state = 0 GROUP BY 1", (self._pass,)
        )
        self.lengths = Counter(dict(rows))  # by site
        self.woken = set(self.lengths)  # sites whose queue is no longer empty; the dispatcher clears it

    def _depth(self, url_id: int) -> int:
        depth = self._db.value("SELECT depth FROM visits WHERE pass = ? AND url = ?", self._pass, url_id)
        return UNREACHED if depth is None else depth

    def state(self, url_id: int) -> int | None:
        return self._db.value("SELECT state FROM visits WHERE pass = ? AND url = ?", self._pass, url_id)

    def visit(self, url_id: int) -> Visit:
        return Visit(*self._db.execute(f"{_ALL} AND visits.url = ?", (self._pass, url_id)).fetchone())

    def refused_on(self, site: str) -> list[Visit]:
        query = f"{_ALL} AND state = ? AND visits.url IN (SELECT id FROM urls WHERE url BETWEEN ? AND ?)"
        return list(
            map(Visit._make, self._db.execute(query, (self._pass, State.REFUSED, f"{site}/", f"{site}0")))
        )

    def accepted(self) -> set[int]:
        """The ids of the URLs that the pass has reached and not refused."""
        query = "SELECT url FROM visits WHERE pass = ? AND state != ?"
        return {url_id for (url_id,) in self._db.execute(query, (self._pass, State.REFUSED))}

    def claim(self, visit: Visit, referrer: int | None) -> None:
        """Give the URL to the visit's seed, unless a seed of another pass has a path as short.

        Outside a private site's directory, its seed keeps only the URLs that no public seed reaches.
        """
        if yielding := self._private_sites.yielding_seeds(visit.url):
            owner = self._db.value("SELECT seed FROM urls WHERE id = ?", visit.id)
            if owner and (owner in yielding) != (visit.seed in yielding):
                if visit.seed in yielding:
                    return
                self._db.execute("UPDATE urls SET seed = NULL WHERE id = ?", (visit.id,))
        self._db.execute(
            """UPDATE urls SET seed = ?1, depth = ?2, referrer = ?3 WHERE id = ?4
            AND (seed IS NULL OR depth > ?2 OR (SELECT pass FROM seeds WHERE seeds.id = urls.seed) = ?5)""",
            (visit.seed, visit.depth, referrer, visit.id, self._pass),
        )

    def next(self, site: int, busy: Container[str] = ()) -> Visit | None:
        rows = self._db.execute(_NEXT, (self._pass, site))
        return next((Visit._make(row) for row in rows if row[1] not in busy), None)

    def put(self, visit: Visit, state: int, before: int | None, priority: float | None = None) -> None:
        """Record a new or shorter path to a URL whose state was `before`."""
        site = self._site_ids[self._site_of(visit.url)] if state != State.REFUSED else None
        if priority is None:
            priority = self._priority(visit.url, visit.depth, 1)
        self._db.execute(
            """INSERT INTO visits VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, 0, 1)
            ON CONFLICT DO UPDATE SET site = ?3, state = ?4, priority = min(priority, ?5),
                seed = ?6, depth = ?7, role = ?8, redirects = ?9, streak = ?10""",
            (self._pass, visit.id, site, state, priority, *visit[2:7]),
        )
        self.depths.remember(visit.id, visit.depth)
        if site and state == State.QUEUED != before:
            self._count(site, 1)

    def take_out(self, visit: Visit, state: State) -> None:
        self._db.execute(
            "UPDATE visits SET state = ? WHERE pass = ? AND url = ?", (state, self._pass, visit.id)
        )
        self._count(self._site_ids[self._site_of(visit.url)], -1)

    def try_again(self, visit: Visit, priority: float) -> None:
        if self.state(visit.id) != State.QUEUED:
            self._count(self._site_ids[self._site_of(visit.url)], 1)
        self._db.execute(
            "UPDATE visits SET state = 0, tries = tries + 1, priority = ? WHERE pass = ? AND url = ?",
            (priority, self._pass, visit.id),
        )

    def postpone_site(self, site: int, status: str, detail: str) -> None:
        """Empty a site's queue. A URL that was tried keeps the status of that try."""
        queued = "pass = ?1 AND site = ?2 AND state = 0"
        self._db.execute(
            f"""UPDATE urls SET status = ?3, detail = ?4
            WHERE id IN (SELECT url FROM visits WHERE {queued} AND NOT tries)""",
            (self._pass, site, status, detail),
        )
        self._db.execute(f"UPDATE visits SET state = ?3 WHERE {queued}", (self._pass, site, State.POSTPONED))
        del self.lengths[site]

    def count_inlinks(self, targets: set[int]) -> None:
        where = "WHERE pass = ? AND url = ?"
        count = f"UPDATE visits SET inlinks = inlinks + 1 {where} AND NOT (state OR tries) RETURNING inlinks"
        for target in targets:
            for (inlinks,) in self._db.execute(count, (self._pass, target)).fetchall():
                visit = self.visit(target)
                priority = self._priority(visit.url, visit.depth, inlinks)
                self._db.execute(f"UPDATE visits SET priority = ? {where}", (priority, self._pass, target))

    def _count(self, site: int, change: int) -> None:
        if not self.lengths[site]:
            self.woken.add(site)
        self.lengths[site] += change
        if not self.lengths[site]:
            del self.lengths[site]
