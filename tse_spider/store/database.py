"""The store's connection to SQLite, with the statements that its parts share."""

import sqlite3
from typing import Any


class Database(sqlite3.Connection):
    def value(self, query: str, *parameters: object) -> Any | None:
        """The first column of the first row; None if there is no row."""
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def raise_ban_version(self) -> None:
        """Have the link signals and the profiles computed again."""
        self.execute("UPDATE metadata SET value = value + 1 WHERE name = 'ban version'")
