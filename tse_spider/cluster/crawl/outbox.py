"""What a shard has to tell the others. It is in the store, and commits with the pages that it comes from."""

import sqlite3
from collections.abc import Collection

import msgspec

from tse_spider.cluster.crawl.messages import ForwardedUrl

BATCH = 5000

# Ids are never used again, so one number says how far a reader has come.
_TABLES = (
    "outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, pass INTEGER, shard INTEGER, letter BLOB)",
    "tally (id INTEGER PRIMARY KEY AUTOINCREMENT, pass INTEGER, fingerprint TEXT)",
)
_OF_PASSES = "pass IN (SELECT value FROM json_each(?))"

read_forwarded_url = msgspec.msgpack.Decoder(ForwardedUrl).decode


class Outbox:
    """Letters stay until they are delivered. The tally lists the contents that count towards --max-pages."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        for table in _TABLES:
            db.execute(f"CREATE TABLE IF NOT EXISTS {table}")

    def post(self, pass_id: int, shard: int, letter: ForwardedUrl) -> None:
        row = (pass_id, shard, msgspec.msgpack.encode(letter))
        self._db.execute("INSERT INTO outbox VALUES (NULL, ?, ?, ?)", row)

    def letters(self, passes: Collection[int], after: int) -> list[tuple[int, int, bytes]]:
        """The next few, each with its id and its recipient."""
        query = f"SELECT id, shard, letter FROM outbox WHERE id > ? AND {_OF_PASSES} ORDER BY id LIMIT ?"
        return self._db.execute(query, (after, str(list(passes)), BATCH)).fetchall()

    def acknowledge(self, passes: Collection[int], last: int) -> None:
        self._db.execute(f"DELETE FROM outbox WHERE id <= ? AND {_OF_PASSES}", (last, str(list(passes))))

    def tally(self, pass_id: int, url_id: int) -> None:
        self._db.execute(
            """INSERT INTO tally SELECT NULL, ?, fingerprint
            FROM pages JOIN contents ON contents.id = content WHERE url = ?""",
            (pass_id, url_id),
        )

    def tallied(self, passes: Collection[int], after: int) -> list[tuple[int, int, str]]:
        """The next few fingerprints, each with its id and its pass."""
        query = f"SELECT id, pass, fingerprint FROM tally WHERE id > ? AND {_OF_PASSES} ORDER BY id LIMIT ?"
        return self._db.execute(query, (after, str(list(passes)), BATCH)).fetchall() if passes else []

    def drop_ended(self) -> None:
        """Forget the passes that cannot be resumed."""
        for table in ("outbox", "tally"):
            self._db.execute(f"DELETE FROM {table} WHERE pass IN (SELECT id FROM passes WHERE ended)")
