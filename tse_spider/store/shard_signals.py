"""What a cluster's driver tells a shard about its pages: link signals, and duplicates across shards."""

from tse_spider.store.database import Database


class ShardSignals:
    def __init__(self, db: Database) -> None:
        self._db = db

    def reset(self) -> None:
        self.drop_signals()
        self._db.execute("DELETE FROM remote_duplicates")

    def drop_signals(self) -> None:
        self._db.execute("DELETE FROM signals")

    def add(self, rows: list[tuple[int, str, bytes | None]]) -> None:
        """Each row has a page's key, URL and signals, or None if its canonical URL is on another shard."""
        signals = ((key, packed) for key, _, packed in rows if packed)
        self._db.executemany("INSERT OR REPLACE INTO signals VALUES (?, ?)", signals)
        self._db.executemany(
            "INSERT OR IGNORE INTO remote_duplicates SELECT id FROM urls WHERE url = ?",
            ((url,) for _, url, packed in rows if not packed),
        )

    def get(self, key: int) -> bytes | None:
        return self._db.value("SELECT signals FROM signals WHERE key = ?", key)

    def remote_duplicates(self) -> list[str]:
        return [url for (url,) in self._db.execute("SELECT url FROM urls WHERE id IN remote_duplicates")]
