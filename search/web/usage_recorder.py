"""Counting searches and clicks in memory, and saving them off the request path."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from search.errors import TseError
from search.moderation.curation import BOOSTS_FILE
from search.moderation.usage import Tally, refresh_boosts, save_tally, today
from search.web.click_dedup import ClickDeduplicator

SAVE_SECONDS = 2
VOTE_SECONDS = 30  # saved votes make every searcher weigh its pages again


class UsageRecorder:
    """With several data directories, the first one keeps the counts."""

    def __init__(self, data: Sequence[Path], enabled: bool, complain: Callable[[str], None]) -> None:
        self.enabled = enabled
        self._data = data
        self._lock = threading.Lock()  # requests are counted in several threads
        self._tally = Tally()
        self._ballot = ClickDeduplicator()
        self._complain = complain
        self._votes_due = 0.0

    def count_search(self, query: str, total: int) -> None:
        if self.enabled:
            with self._lock:
                self._tally.count_search(query, total)

    def count_click(self, address: str, url: str) -> None:
        with self._lock:
            if self.enabled and self._ballot.is_first_vote(address, url):
                self._tally.votes[url] += 1

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if not self.enabled:
            await self._attempt(self._withdraw_boosts)
            yield
            return
        stopping = asyncio.Event()
        saving = asyncio.create_task(self._save_until(stopping))
        try:
            yield
        finally:
            stopping.set()
            await saving

    def _withdraw_boosts(self) -> None:
        """The votes stay, so the boosts come back when learning does."""
        for data_dir in self._data:
            (data_dir / BOOSTS_FILE).unlink(missing_ok=True)

    async def _save_until(self, stopping: asyncio.Event) -> None:
        refreshed = None
        while True:
            if refreshed != today():
                refreshed = today()
                await self._attempt(lambda: refresh_boosts(self._data[0]))
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), SAVE_SECONDS)
            last = stopping.is_set()
            await self._save(with_votes=last or time.monotonic() >= self._votes_due)
            if last:
                return

    async def _save(self, with_votes: bool) -> None:
        with self._lock:
            tally, self._tally = self._tally, Tally()
            if not with_votes:
                tally.votes, self._tally.votes = self._tally.votes, tally.votes
        if tally.votes:
            self._votes_due = time.monotonic() + VOTE_SECONDS
        if tally.searches or tally.votes:
            await self._attempt(lambda: save_tally(self._data[0], tally))

    async def _attempt(self, write: Callable[[], None]) -> None:
        """A read-only directory or a full disk must not stop the searching."""
        try:
            await asyncio.to_thread(write)
        except (TseError, OSError) as error:
            self._complain(f"searches and clicks are not being saved: {error}")
