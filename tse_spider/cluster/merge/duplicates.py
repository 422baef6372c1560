"""A shard's pages that another shard shows: the store lists them, and `copies.keys` follows that list."""

import numpy as np

from search.errors import TseError
from search.index.locations import page_keys
from search.shards.index_source import COPIES_FILE, read_copies, save_copies
from tse_spider.store import Store


def reset_signals(store: Store) -> None:
    """The table outlives `publish`, since its rows without signals are the store's record of the copies.

    A page that changes or leaves is no longer known to be one, so the same transaction drops its row.
    """
    for statement in (
        "DROP TRIGGER IF EXISTS release_copy",
        "DROP TABLE IF EXISTS signals",
        "CREATE TABLE signals (key INTEGER PRIMARY KEY, url TEXT, signals BLOB)",
        "CREATE INDEX copies ON signals (url) WHERE signals IS NULL",
        """CREATE TRIGGER release_copy AFTER INSERT ON changes BEGIN
        DELETE FROM signals WHERE signals IS NULL AND url = (SELECT url FROM urls WHERE id = NEW.url); END""",
    ):
        store.db.execute(statement)


def copies_in(store: Store) -> list[str]:
    if not store.db.execute("SELECT 1 FROM sqlite_master WHERE name = 'signals'").fetchone():
        return []  # nothing was published yet
    return [url for (url,) in store.db.execute("SELECT url FROM signals WHERE signals IS NULL")]


def hide_copies(store: Store) -> None:
    save_copies(store.data / "index", copies_in(store))


def check_copies(store: Store) -> None:
    index = store.data / "index"
    if wrong := len(np.setxor1d(page_keys(copies_in(store)), read_copies(index))):
        raise TseError(
            f"{index / COPIES_FILE} and the store disagree on whether {wrong:,} of the pages are copies;"
            " `tse index` rebuilds it"
        )
