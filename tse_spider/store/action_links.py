"""What pages have shown about URLs that log out or change something."""

from tse_spider.extract.actions import ActionSign, Certainty
from tse_spider.store.database import Database


class ActionLinks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def remove(self, source: int) -> None:
        """Drop the signs that a page shows of other URLs."""
        self._db.execute("DELETE FROM action_links WHERE source = ?1 AND target != ?1", (source,))

    def add(self, source: int, target: int, sign: ActionSign) -> None:
        self._db.execute(
            """INSERT INTO action_links VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT DO UPDATE SET certainty = ?3, description = ?4 WHERE certainty < ?3""",
            (target, source, *sign),
        )

    def sign_of(self, target: int) -> ActionSign | None:
        """The most certain sign that any page shows."""
        query = "SELECT max(certainty), description FROM action_links WHERE target = ?"
        certainty, description = self._db.execute(query, (target,)).fetchone()
        return None if certainty is None else ActionSign(Certainty(certainty), description)

    def record_sighting(self, source: int, target: int, description: str) -> None:
        """Give a status to a URL that the frontier may never be offered."""
        self._db.execute(
            """UPDATE urls SET status = 'action', detail = ?, referrer = ?
            WHERE id = ? AND status IN ('unvisited', 'nofollow')""",
            (description, source, target),
        )

    def record_refusal(self, url_id: int, description: str) -> None:
        """Replace the status that an earlier fetch gave the URL, unless it is a seed."""
        self._db.execute(
            """UPDATE urls SET status = 'action', detail = ?, target = NULL
            WHERE id = ? AND url NOT IN (SELECT url FROM seeds)""",
            (description, url_id),
        )
