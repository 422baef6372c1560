"""What a shard has to tell the others. Its rows commit together with the pages that they come from."""

from collections.abc import Collection

from tse_spider.store.database import Database

BATCH = 5000

_OF_PASSES = "pass IN (SELECT value FROM json_each(?))"


class Outbox:
    """Messages stay until they are delivered. The tally lists the contents that count towards --max-pages."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def post(self, pass_id: int, shard: int, message: bytes) -> None:
        self._db.execute("INSERT INTO outbox VALUES (NULL, ?, ?, ?)", (pass_id, shard, message))

    def messages(self, passes: Collection[int], after: int) -> list[tuple[int, int, bytes]]:
        """The next batch of messages, each with its id and the shard that it is for."""
        query = f"SELECT id, shard, message FROM outbox WHERE id > ? AND {_OF_PASSES} ORDER BY id LIMIT ?"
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
        """The next batch of fingerprints, each with its id and its pass."""
        query = f"SELECT id, pass, fingerprint FROM tally WHERE id > ? AND {_OF_PASSES} ORDER BY id LIMIT ?"
        return self._db.execute(query, (after, str(list(passes)), BATCH)).fetchall() if passes else []

    def drop_ended(self) -> None:
        """Delete the rows of passes that cannot be resumed."""
        for table in ("outbox", "tally"):
            self._db.execute(f"DELETE FROM {table} WHERE pass IN (SELECT id FROM passes WHERE ended)")
