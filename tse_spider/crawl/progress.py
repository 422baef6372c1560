"""What keeps the user company during a long command, on standard error."""

import shutil
import sys
import time
from math import inf
from typing import Self

from search.common.terminal import say
from search.common.wording import counted

_SECONDS_ON_A_TERMINAL = 0.2
_SECONDS_IN_A_LOG = 10


class StatusLine:
    """It rewrites itself on a terminal; elsewhere, each is a new line. Show one every `interval` seconds."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self.interval = _SECONDS_ON_A_TERMINAL if self._is_terminal else _SECONDS_IN_A_LOG

    def show(self, text: str) -> None:
        if self._is_terminal:
            fitting = text[: shutil.get_terminal_size().columns - 1]
            print(f"\r\x1b[K{fitting}\r", end="", file=sys.stderr, flush=True)
        else:
            say(text)

    def clear(self) -> None:
        """Make room for a message."""
        if self._is_terminal:
            self.show("")


class PageCount(StatusLine):
    """How many pages are done, and how fast."""

    def __init__(self, verb: str, is_wanted: bool = True) -> None:
        super().__init__()
        self._verb = verb
        self._started = time.monotonic()
        self._due = self._started + self.interval if is_wanted else inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._due < inf:
            self.clear()

    def update(self, pages: int) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + self.interval
            self.show(f"{self._verb} {counted(pages, 'page')}, {pages / (now - self._started):,.0f} a second")
