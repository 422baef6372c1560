"""Counts searches and clicks in memory, and saves the totals in the background."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from search.common.data_dir import BOOSTS_FILE
from search.errors import TseError
from search.moderation.usage import UsageCounts, refresh_boosts, save_counts, today, usage_epoch
from search.web.click_dedup import ClickDeduplicator

SAVE_SECONDS = 2
VOTE_SECONDS = 30  # longer, because saved votes make every searcher compute its priors again


class UsageRecorder:
    """Records usage in the first of the data directories."""

    def __init__(self, data: Sequence[Path], enabled: bool, warn: Callable[[str], None]) -> None:
        self.enabled = enabled
        self._data = data
        self._lock = threading.Lock()  # requests are counted in several threads
        self._counts = UsageCounts()
        self._clicks = ClickDeduplicator()
        self._warn = warn
        self._votes_due = 0.0
        self._epoch = usage_epoch(data[0])

    def count_search(self, query: str, total: int) -> None:
        with self._lock:
            self._counts.count_search(query, total)

    def count_click(self, address: str, url: str) -> None:
        with self._lock:
            if self.enabled and self._clicks.is_first_click(address, url):
                self._counts.votes[url] += 1

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if not self.enabled:
            await self._write_or_warn(self._remove_boosts)
            yield
            return
        stopping = asyncio.Event()
        saving = asyncio.create_task(self._save_until(stopping))
        try:
            yield
        finally:
            stopping.set()
            await saving

    def _remove_boosts(self) -> None:
        """Delete the click boosts. The votes are kept, so the boosts return when learning is turned on."""
        for data_dir in self._data:
            (data_dir / BOOSTS_FILE).unlink(missing_ok=True)

    async def _save_until(self, stopping: asyncio.Event) -> None:
        refreshed = None
        while True:
            if refreshed != today():
                refreshed = today()
                await self._write_or_warn(lambda: refresh_boosts(self._data[0]))
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), SAVE_SECONDS)
            last = stopping.is_set()
            await self._save(with_votes=last or time.monotonic() >= self._votes_due)
            if last:
                return

    async def _save(self, with_votes: bool) -> None:
        epoch = usage_epoch(self._data[0])
        with self._lock:
            if epoch != self._epoch:
                self._epoch, self._counts = epoch, UsageCounts()
            counts, self._counts = self._counts, UsageCounts()
            if not with_votes:
                counts.votes, self._counts.votes = self._counts.votes, counts.votes
        if counts.votes:
            self._votes_due = time.monotonic() + VOTE_SECONDS
        if counts.searches or counts.votes:
            await self._write_or_warn(lambda: save_counts(self._data[0], counts))

    async def _write_or_warn(self, write: Callable[[], None]) -> None:
        """Run `write` in a thread. A read-only directory or a full disk must not stop the server."""
        try:
            await asyncio.to_thread(write)
        except (TseError, OSError) as error:
            self._warn(f"searches and clicks are not being saved: {error}")
