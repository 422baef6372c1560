"""A count of pages that keeps the user company, on standard error."""

import sys
import time
from typing import Self

from search.wording import counted

_SECONDS_ON_A_TERMINAL = 0.2
_SECONDS_IN_A_LOG = 10


class Progress:
    """One line that rewrites itself on a terminal; elsewhere, a line now and then."""

    def __init__(self, verb: str, is_wanted: bool = True) -> None:
        self._verb = verb
        self._is_terminal = sys.stderr.isatty()
        self._interval = _SECONDS_ON_A_TERMINAL if self._is_terminal else _SECONDS_IN_A_LOG
        self._started = time.monotonic()
        self._due = self._started + self._interval if is_wanted else float("inf")
        self._is_shown = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def show(self, pages: int) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + self._interval
            self.clear()
            line = f"{self._verb} {counted(pages, 'page')}, {pages / (now - self._started):,.0f} a second"
            print(line, end="" if self._is_terminal else "\n", file=sys.stderr, flush=True)
            self._is_shown = self._is_terminal

    def clear(self) -> None:
        """Make room for a message."""
        if self._is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_shown = False
