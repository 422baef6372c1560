"""A cache whose hits cost no more than a dictionary's."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

MAX_ENTRIES = 100_000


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
