"""Stores each origin's request statistics, delay, sitemaps and cookie sources."""

import json
from dataclasses import astuple, dataclass, fields

from tse_spider.store.database import Database
from tse_spider.store.memo import Ids


@dataclass(slots=True)
class SiteRecord:
    """A row of `sites`. schema.sql explains the fields."""

    software: str = ""
    requests: int = 0
    gaps: int = 0
    gap_total: float = 0
    gap_least: float | None = None
    gap_most: float | None = None
    trouble: str = ""
    delay: float = 0
    ready_at: float = 0

    def count_request(self, gap: float | None) -> None:
        self.requests += 1
        if gap is not None:
            self.gaps += 1
            self.gap_total += gap
            self.gap_least = gap if self.gap_least is None else min(gap, self.gap_least)
            self.gap_most = max(gap, self.gap_most or 0)


_COLUMNS = [field.name for field in fields(SiteRecord)]


class Sites:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.ids = Ids(db, "sites", "origin", "INSERT INTO sites (origin) VALUES (?)")

    def load(self, site_id: int, pass_id: int) -> tuple[str, SiteRecord]:
        """A site's origin and record. The figures start from zero unless they are those of this pass."""
        query = f"SELECT origin, pass, {', '.join(_COLUMNS)} FROM sites WHERE id = ?"
        origin, counted_for, *values = self._db.execute(query, (site_id,)).fetchone()
        record = SiteRecord(*values)
        record.trouble = ""
        if counted_for != pass_id:
            record = SiteRecord(delay=record.delay, ready_at=record.ready_at)
        return origin, record

    def save(self, site_id: int, pass_id: int, record: SiteRecord) -> None:
        update = f"UPDATE sites SET pass = ?, {' = ?, '.join(_COLUMNS)} = ? WHERE id = ?"
        self._db.execute(update, (pass_id, *astuple(record), site_id))

    def shift_ready_times(self, seconds: float) -> None:
        """Move every site's wait by as much as the clock was set back."""
        if seconds:
            self._db.execute("UPDATE sites SET ready_at = ready_at + ?", (seconds,))

    def sitemaps(self, site_id: int) -> list[str]:
        return list(json.loads(self._db.value("SELECT sitemaps FROM sites WHERE id = ?", site_id) or "[]"))

    def set_sitemaps(self, site_id: int, urls: list[str]) -> None:
        self._db.execute("UPDATE sites SET sitemaps = ? WHERE id = ?", (json.dumps(urls), site_id))

    def cookie_sources(self, site_id: int, pass_id: int) -> dict[str, str]:
        """The URL that first set each cookie in this pass, by its name. Values are never stored."""
        noted = self._db.value("SELECT value FROM metadata WHERE name = ?", f"cookies {site_id}")
        noted_in, sources = json.loads(noted) if noted else (None, {})
        return sources if noted_in == pass_id else {}

    def set_cookie_sources(self, site_id: int, pass_id: int, sources: dict[str, str]) -> None:
        row = (f"cookies {site_id}", json.dumps([pass_id, sources]))
        self._db.execute("INSERT OR REPLACE INTO metadata VALUES (?, ?)", row)
