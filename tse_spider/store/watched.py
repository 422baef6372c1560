"""When each URL of a site was last checked, and the signs that it may have changed. See freshness/."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tse_spider.store.database import Database
from tse_spider.store.visit import Visit

_ROW = "seed = :seed AND url = :url"
_CANDIDATES = """
    SELECT urls.id, urls.url, watched.seed, watched.depth, role, watched.referrer,
        hint * :wait + max(rate, least_rate) * (:now - checked) * (:now - checked) / 2 AS gain
    FROM watched INDEXED BY promising CROSS JOIN urls ON urls.id = watched.url
    WHERE watched.seed = :seed AND (hint > 0 OR rate > 0 OR least_rate > 0) AND gain >= :least_gain
        AND (hint > 0 OR checked < :now - :least_age)
    ORDER BY gain DESC LIMIT :limit"""
_CHECKED_BETWEEN = """
    SELECT urls.id, urls.url, watched.seed, watched.depth, role, watched.referrer, :wait
    FROM watched CROSS JOIN pages ON pages.url = watched.url CROSS JOIN urls ON urls.id = watched.url
    WHERE watched.seed = :seed AND checked BETWEEN :earliest AND :latest ORDER BY checked LIMIT :limit"""


class PlannedCheck(NamedTuple):
    visit: Visit
    referrer: int | None
    gain: float  # the seconds of staleness that a check now is expected to save


class CheckRecord(NamedTuple):
    """schema.sql explains the fields."""

    checked: float = 0
    rate: float = 0
    least_rate: float = 0
    hint: float = 0


class Listing(NamedTuple):
    entries: bytes
    etag: str
    last_modified: str


class Watched:
    def __init__(self, db: Database) -> None:
        self._db = db

    def record(self, visit: Visit) -> CheckRecord:
        query = f"SELECT {', '.join(CheckRecord._fields)} FROM watched WHERE {_ROW}"
        return CheckRecord(*self._db.execute(query, _key(visit)).fetchone() or ())

    def set_checked(self, visit: Visit, checked: float, rate: float) -> None:
        self._db.execute(
            """INSERT INTO watched (seed, url, depth, role, checked, rate) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
            ON CONFLICT DO UPDATE SET depth = ?3, checked = ?5, rate = ?6, hint = 0""",
            (visit.seed, visit.id, visit.depth, visit.role, checked, rate),
        )

    def add(self, visits: Iterable[Visit], referrer: int | None, hint: float, least_rate: float = 0) -> None:
        """Add these URLs, or raise their hint and least rate."""
        self._db.executemany(
            """INSERT INTO watched (seed, url, depth, role, referrer, hint, least_rate)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET
                role = max(role, ?4), hint = max(hint, ?6), least_rate = max(least_rate, ?7)""",
            ((each.seed, each.id, each.depth, each.role, referrer, hint, least_rate) for each in visits),
        )

    def remove(self, visit: Visit) -> None:
        self._db.execute(f"DELETE FROM watched WHERE {_ROW}", _key(visit))

    def clear_least_rates(self, seed: int, kept: list[int]) -> None:
        """Stop polling the sources that no sitemap index names, other than the kept ones."""
        self._db.execute(
            """UPDATE watched INDEXED BY promising SET least_rate = 0
            WHERE seed = ? AND (hint > 0 OR rate > 0 OR least_rate > 0) AND referrer IS NULL
                AND url NOT IN (SELECT value FROM json_each(?))""",
            (seed, str(kept)),
        )

    def listing(self, visit: Visit) -> Listing | None:
        query = f"SELECT entries, etag, last_modified FROM listings WHERE {_ROW}"
        row = self._db.execute(query, _key(visit)).fetchone()
        return Listing(*row) if row else None

    def set_listing(self, visit: Visit, listing: Listing) -> None:
        insert = "INSERT OR REPLACE INTO listings VALUES (?, ?, ?, ?, ?)"
        self._db.execute(insert, (visit.seed, visit.id, *listing))

    def promising(self, **values: float) -> Iterator[PlannedCheck]:
        """A seed's URLs with the highest gain. `wait` is the gain of a change that is certain."""
        return map(_candidate, self._db.execute(_CANDIDATES, values))

    def checked_between(self, **values: float) -> Iterator[PlannedCheck]:
        """A seed's pages that were last checked in a span of time, each with the gain `wait`."""
        return map(_candidate, self._db.execute(_CHECKED_BETWEEN, values))

    def sample(self, seed: int, limit: int) -> list[Visit]:
        """Random pages of a seed that responded at their last visit."""
        query = """SELECT id, urls.url, seed, depth FROM pages CROSS JOIN urls ON urls.id = pages.url
            WHERE seed = ? AND status = 'stored' AND NOT (imported OR banned OR login_wall)
            ORDER BY random() LIMIT ?"""
        return [Visit(*row) for row in self._db.execute(query, (seed, limit))]

    def outcomes_under(self, prefix: str, limit: int) -> Iterator[tuple[str, str]]:
        """URLs that start with the prefix and are pages or views, each with its status."""
        query = """SELECT url, status FROM urls WHERE url >= ?1 AND url < ?1 || char(1114111)
            AND status IN ('stored', 'view') LIMIT ?2"""
        return self._db.execute(query, (prefix, limit))


def _key(visit: Visit) -> dict[str, int]:
    return {"seed": visit.seed, "url": visit.id}


def _candidate(row: tuple[int, str, int, int, int, int | None, float]) -> PlannedCheck:
    return PlannedCheck(Visit(*row[:5]), *row[5:])
