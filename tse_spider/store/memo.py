"""Caches whose hits cost no more than a dictionary's."""

from array import array
from collections.abc import Callable, Sequence
from itertools import filterfalse
from typing import TypeVar

from tse_spider.store.database import Database

Key = TypeVar("Key")
Value = TypeVar("Value")

MAX_ENTRIES = 100_000
_LOOKED_UP_AT_ONCE = 16  # each count is one more prepared statement


class Memo(dict[Key, Value]):
    """Loads missing keys. It is cleared when full, which bounds its memory."""

    def __init__(self, load: Callable[[Key], Value]) -> None:
        self._load = load

    def __missing__(self, key: Key) -> Value:
        value = self._load(key)
        self.remember(key, value)
        return value

    def remember(self, key: Key, value: Value) -> None:
        if len(self) >= MAX_ENTRIES:
            self.clear()
        self[key] = value


class Ids(Memo[str, int]):
    """The id of each value of a unique column. Looking up a new value adds its row."""

    def __init__(self, db: Database, table: str, column: str, insert: str) -> None:
        super().__init__(self._find_or_add)
        self._db = db
        self._select = f"SELECT {column}, id FROM {table} WHERE {column} IN "
        self._insert = insert

    def _find_or_add(self, value: str) -> int:
        if row := self._db.execute(f"{self._select}(?)", (value,)).fetchone():
            return int(row[1])
        return self._db.execute(self._insert, (value,)).lastrowid or 0

    def of_all(self, values: Sequence[str]) -> "array[int]":
        """The values' ids. Uncached ones are looked up together, which halves their cost."""
        missing = [*filterfalse(self.__contains__, values)]
        if len(self) + len(missing) > MAX_ENTRIES:
            self.clear()
            missing = [*values]
        missing = [*dict.fromkeys(missing)]
        for start in range(0, len(missing), _LOOKED_UP_AT_ONCE):
            some = missing[start : start + _LOOKED_UP_AT_ONCE]
            self.update(self._db.execute(f"{self._select}(?{',?' * (len(some) - 1)})", some))
        for value in filterfalse(self.__contains__, missing):
            self[value] = self._db.execute(self._insert, (value,)).lastrowid or 0
        return array("I", map(self.__getitem__, values))
