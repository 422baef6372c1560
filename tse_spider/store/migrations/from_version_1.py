"""The step from store version 1 to version 2."""

import sqlite3

_STATEMENTS = ("ALTER TABLE urls RENAME COLUMN fate TO status",)


def migrate(db: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        db.execute(statement)
