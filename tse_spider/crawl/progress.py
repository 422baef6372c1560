"""Shows the progress of a long command on standard error."""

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
    """One line that is rewritten on a terminal, and repeated in a log. Show it every `interval` seconds."""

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
        """Erase the line before a message is printed."""
        if self._is_terminal:
            self.show("")


class PageCount(StatusLine):
    """A status line with the number of pages done, and their rate."""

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

    def update(self, pages: int, left: int = 0) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + self.interval
            rest, rate = f", {left:,} left" if left else "", pages / (now - self._started)
            self.show(f"{self._verb} {counted(pages, 'page')}{rest}, {rate:,.0f} a second")
