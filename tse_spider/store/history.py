"""Reads the latest pass of each seed, what the runs cost, and which servers they visited."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from tse_spider.store.database import Database
from tse_spider.store.lock import is_locked

LOGIN_FAILED = "the login failed, or has expired"
# A pass's status, from the least finished to the most.
STATUSES = {
    "running": "is running now",
    "interrupted": "was cut off; the same command resumes it",
    "stopped": "was stopped; the same command resumes it",
    "stranded": "ended early, as its site stopped answering; the same command resumes it",
    "failed": "could reach no seed",
    "page-limit": "stopped at --max-pages; a larger limit resumes it",
    "partial": "ended, but some URLs could not be fetched, the login failed or some changes are held back",
    "complete": "visited every URL within its limits",
}


class Pass(NamedTuple):
    """A row of `passes`, with its seeds. schema.sql explains the counts."""

    id: int
    seeds: list[str]
    options: dict[str, Any]
    status: str
    resume_key: str
    started: float
    ended: float | None
    stored: int
    added: int
    changed: int
    unchanged: int
    removed: int
    withheld: int
    failed: int
    reached: int
    login_failed: int


class Effort(NamedTuple):
    runs: int
    seconds: float
    cpu_seconds: float
    requests: int  # robots.txt and retries included
    visited: int  # pages, duplicates, redirects and errors


class Server(NamedTuple):
    """A visited server. A gap is the time between the starts of two requests; None after one request."""

    origin: str
    software: str
    requests: int
    gaps: int
    least_gap: float | None
    mean_gap: float | None
    most_gap: float | None
    trouble: str  # why the crawl gave up on it, if it did


class History:
    def __init__(self, db: Database, data: Path) -> None:
        self._db = db
        self._data = data

    def passes(self) -> list[Pass]:
        """The latest pass of each remembered seed, oldest first."""
        seeds = defaultdict(list)
        for pass_id, url in self._db.execute("SELECT pass, url FROM seeds ORDER BY id"):
            seeds[pass_id].append(url)
        live = self._live_passes()
        rows = self._db.execute(f"SELECT id, {', '.join(Pass._fields[2:])} FROM passes ORDER BY id")
        passes = (Pass(id_, seeds[id_], json.loads(options), *rest) for id_, options, *rest in rows)
        return [
            each._replace(status="interrupted") if each.status == "running" and each.id not in live else each
            for each in passes
            if each.seeds
        ]

    def _live_passes(self) -> set[int]:
        rows = self._db.execute("SELECT pass FROM pass_runs WHERE run = (SELECT max(id) FROM runs)")
        return {pass_id for (pass_id,) in rows} if is_locked(self._data) else set()

    def status(self) -> str | None:
        """The status of the least finished pass; None if there is no seed, as after an import alone."""
        return min((each.status for each in self.passes()), key=list(STATUSES).index, default=None)

    def begin_run(self, pass_ids: Iterable[int]) -> int:
        run = self._db.execute("INSERT INTO runs (started) VALUES (?)", (time.time(),)).lastrowid or 0
        self.add_to_run(run, pass_ids)
        return run

    def add_to_run(self, run: int, pass_ids: Iterable[int]) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO pass_runs VALUES (?, ?)", ((id_, run) for id_ in pass_ids)
        )

    def set_options(self, pass_id: int, options: dict[str, Any]) -> None:
        self._db.execute("UPDATE passes SET options = ? WHERE id = ?", (json.dumps(options), pass_id))

    def last_activity(self) -> float:
        """When the latest run last recorded its figures; 0 if there was none."""
        return self._db.value("SELECT started + seconds FROM runs ORDER BY id DESC LIMIT 1") or 0

    def record_run(self, run: int, effort: Effort) -> None:
        update = "UPDATE runs SET seconds = ?, cpu_seconds = ?, requests = ?, visited = ? WHERE id = ?"
        self._db.execute(update, (effort.seconds, effort.cpu_seconds, effort.requests, effort.visited, run))

    def effort(self) -> Effort:
        """The total cost of the runs that worked on each seed's latest pass."""
        row = self._db.execute(
            """SELECT count(*), total(seconds), total(cpu_seconds),
                ifnull(sum(requests), 0), ifnull(sum(visited), 0)
            FROM runs WHERE id IN (SELECT run FROM pass_runs WHERE pass IN (SELECT pass FROM seeds))"""
        )
        return Effort(*row.fetchone())

    def servers(self) -> list[Server]:
        """The servers that those passes sent a request to, the busiest first."""
        rows = self._db.execute(
            """SELECT origin, software, requests, gaps, gap_least, gap_total / gaps, gap_most, trouble
            FROM sites WHERE requests AND pass IN (SELECT pass FROM seeds) ORDER BY requests DESC, origin"""
        )
        return [Server(*row) for row in rows]
