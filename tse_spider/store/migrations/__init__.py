"""Brings a store of an earlier format version to the current one, by ordered steps."""

import sqlite3
from collections.abc import Callable

from tse_spider.store.migrations import from_version_1

# The step at index N takes a store from version N + 1 to version N + 2.
STEPS: tuple[Callable[[sqlite3.Connection], None], ...] = (from_version_1.migrate,)
FORMAT_VERSION = len(STEPS) + 1


def migrate(db: sqlite3.Connection) -> None:
    """Each step commits together with its new version, so a kill or a full disk leaves a whole store."""
    while True:
        with db:
            db.execute("BEGIN IMMEDIATE")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version >= FORMAT_VERSION:
                return
            STEPS[version - 1](db)
            db.execute(f"PRAGMA user_version = {version + 1}")
