"""Brings a store of an earlier format version to the current one, by ordered steps."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress

from tse_spider.store.migrations import from_version_1

# The step at index N takes a store from version N + 1 to version N + 2.
STEPS: tuple[Callable[[sqlite3.Connection], None], ...] = (from_version_1.migrate,)
FORMAT_VERSION = len(STEPS) + 1


def migrate(db: sqlite3.Connection) -> None:
    """The caller holds the directory's lock, so no crawl of an older release is writing.

    Each step commits together with its new version, so a kill or a full disk leaves a whole store.
    """
    (version,) = db.execute("PRAGMA user_version").fetchone()
    for new_version, step in enumerate(STEPS[version - 1 :], version + 1):
        with db:
            db.execute("BEGIN IMMEDIATE")
            step(db)
            db.execute(f"PRAGMA user_version = {new_version}")
    # Only VACUUM, which cannot be part of a step, lets an existing file shrink by itself from now on.
    # It is atomic too. If the disk has no room for it, the next writer tries again.
    if not db.execute("PRAGMA auto_vacuum").fetchone()[0]:
        with suppress(sqlite3.OperationalError):
            db.executescript("PRAGMA auto_vacuum=FULL; VACUUM")
