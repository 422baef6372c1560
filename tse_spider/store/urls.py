"""Stores the id and the status of each URL that was seen."""

from collections.abc import Iterator
from typing import NamedTuple

from tse_spider.store.database import Database
from tse_spider.store.memo import Ids
from tse_spider.store.url_status import StatusGroup, describe_status, statuses_in


class UrlRecord(NamedTuple):
    id: int
    url: str
    outcome: str  # a name in url_status.py
    status: str  # what the latest visit found; on a page, anything but "stored" means its old copy was kept
    detail: str
    depth: int | None
    seed: str | None
    referrer: str | None  # the URL before it on the shortest path from the seed
    redirects_to: str | None
    duplicate_of: str | None


_RECORDS = """
    SELECT id, url, outcome, status, detail, depth,
        (SELECT url FROM seeds WHERE id = outcomes.seed),
        (SELECT url FROM urls WHERE id = outcomes.referrer),
        (SELECT url FROM urls WHERE id = outcomes.target),
        (SELECT urls.url FROM pages AS own JOIN pages AS other USING (content) JOIN urls ON id = other.url
         WHERE own.url = outcomes.id AND NOT own.is_canonical AND other.is_canonical)
    FROM outcomes
"""
_NEVER_FETCHED = f"status IN {statuses_in(StatusGroup.IDLE, StatusGroup.REFUSED)}"


class Urls:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.ids = Ids(db, "urls", "url", "INSERT INTO urls (url, status) VALUES (?, 'unvisited')")

    def find(self, url: str) -> int | None:
        return self._db.value("SELECT id FROM urls WHERE url = ?", url)

    def has_prefix(self, prefix: str) -> bool:
        """Whether any URL starts with it."""
        first = self._db.value("SELECT min(url) FROM urls WHERE url >= ?", prefix)
        return first is not None and first.startswith(prefix)

    def url_of(self, url_id: int) -> str:
        return str(self._db.execute("SELECT url FROM urls WHERE id = ?", (url_id,)).fetchone()[0])

    def target_of(self, url_id: int) -> int | None:
        return self._db.value("SELECT target FROM urls WHERE id = ?", url_id)

    def set_url_status(self, url_id: int, status: str, detail: str = "", target: int | None = None) -> None:
        self._db.execute(
            "UPDATE urls SET status = ?, detail = ?, target = ? WHERE id = ?",
            (status, detail, target, url_id),
        )

    def clear_seeds(self, url_ids: list[int]) -> None:
        update = "UPDATE urls SET seed = NULL WHERE id IN (SELECT value FROM json_each(?))"
        self._db.execute(update, (str(url_ids),))

    def confirm(self, url_id: int) -> None:
        """Record that the URL's stored page is unchanged."""
        update = """UPDATE urls SET status = 'stored', detail = '', target = NULL
            WHERE id = ? AND status != 'stored'"""
        self._db.execute(update, (url_id,))

    def suggest_url_status(self, url_id: int, status: str, detail: str = "") -> None:
        """Set the status unless a fetch, perhaps from another seed, has already set one."""
        self._db.execute(
            f"UPDATE urls SET status = ?, detail = ? WHERE id = ? AND {_NEVER_FETCHED}",
            (status, detail, url_id),
        )

    def record(self, url: str) -> UrlRecord | None:
        row = self._db.execute(f"{_RECORDS} WHERE url = ?", (url,)).fetchone()
        return UrlRecord(*row) if row else None

    def records(self, *outcomes: str) -> Iterator[UrlRecord]:
        """The URLs with any of these outcomes, in the order of discovery."""
        marks = ", ".join("?" * len(outcomes))
        return map(UrlRecord._make, self._db.execute(f"{_RECORDS} WHERE outcome IN ({marks})", outcomes))

    def outcomes(self) -> dict[str, int]:
        """How many URLs have each outcome, the commonest first."""
        return dict(self._db.execute("SELECT outcome, count(*) FROM outcomes GROUP BY 1 ORDER BY 2 DESC, 1"))

    def skipped(self) -> dict[str, int]:
        return {name: count for name, count in self.outcomes().items() if describe_status(name).is_skip}
