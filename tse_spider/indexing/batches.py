"""Decides when a crawl's saved pages are indexed and its sites are profiled, and has a thread do it."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from tse_spider.indexing.indexer import Indexer
from tse_spider.profiles import ProfileUpdate
from tse_spider.protocols.urls import origin
from tse_spider.store import Store
from tse_spider.store.group_commit import GroupCommit

# Seconds between commits of the index. Large batches cost less for each page, and leave less to merge.
LEAST_INDEX_INTERVAL = 2.0
MOST_INDEX_INTERVAL = 10.0
REST_PER_COMMIT = 10  # times as long as the last batch kept the indexer busy
WORTH_WAITING = 3.0  # for the end of a crawl, whose last commit would only merge this one's pages again
LEAST_COSTLY_BATCH = 100  # pages
PROFILED_AT = (100, 1000)  # pages of a site; early, so that few of them must be indexed again at the end
WORKS_AHEAD_FROM = 1000  # pages of a run; before that, profiles change too often


class Batches:
    """`backlog` tells how many pages are known to be coming.

    Given a second core, the indexer works ahead: it takes pages between commits, so that few are left when
    the crawl ends.
    """

    def __init__(
        self, store: Store, indexer: Indexer, commits: GroupCommit, backlog: Callable[[], int], cores: int
    ) -> None:
        self._store = store
        self._indexer = indexer
        self._commits = commits
        self._backlog = backlog
        self._has_spare_core = cores > 1
        self._added = self._batched = self._taken = 0  # pages of this run, by how far they have come
        self._pages_by_site = Counter[str]()
        self._sites_to_profile: list[str] = []
        self._wake = asyncio.Event()
        self._is_closing = False
        self._finishes = False

    def add(self, url: str) -> None:
        self._added += 1
        self._pages_by_site[site := origin(url)] += 1
        if self._pages_by_site[site] in PROFILED_AT:
            self._sites_to_profile.append(site)
        if self._may_work_ahead:
            self._wake.set()

    def finish_soon(self) -> None:
        """Have the next batch update the profiles and the link signals, as the last one does."""
        self._finishes = True

    def close(self) -> None:
        """Make the next batch the last, and start it now."""
        self._is_closing = True
        self._wake.set()

    async def run(self, on_commit: Callable[[int], None]) -> None:
        """Until the last batch or a failure. `on_commit` is given the size of each batch."""
        rest, is_last = LEAST_INDEX_INTERVAL, False
        while not (is_last or self._commits.failure):
            busy = await self._work_ahead_for(rest)
            size = self._added - self._batched
            if size >= LEAST_COSTLY_BATCH and self._backlog() * rest < size * WORTH_WAITING:
                busy += await self._work_ahead_for(WORTH_WAITING)
            is_last, size, self._batched = self._is_closing, self._added - self._batched, self._added
            finishes, self._finishes = is_last or self._finishes or self._indexer.is_overdue, False
            step = self._indexer.finish_refresh if finishes else self._indexer.catch_up
            busy += await self._run_step(step, profiles_all=finishes)
            if not self._commits.failure:
                on_commit(size)
            rest = max(LEAST_INDEX_INTERVAL, min(REST_PER_COMMIT * busy, MOST_INDEX_INTERVAL))

    @property
    def _may_work_ahead(self) -> bool:
        is_worth_it = self._added >= max(WORKS_AHEAD_FROM, self._taken + LEAST_COSTLY_BATCH)
        return self._has_spare_core and is_worth_it

    async def _work_ahead_for(self, seconds: float) -> float:
        """Waits while there is too little to take. Returns the seconds for which the indexer was busy."""
        end, busy = time.monotonic() + seconds, 0.0
        while (left := end - time.monotonic()) > 0 and not (self._is_closing or self._commits.failure):
            if self._may_work_ahead:
                busy += await self._run_step(self._indexer.take_changes)
                continue
            self._wake.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), left)
        return busy

    async def _run_step(self, step: Callable[[], None], *, profiles_all: bool = False) -> float:
        """Update the profiles, and run a step of the indexer in a thread. Returns the seconds taken."""
        began, sites = time.monotonic(), self._sites_to_profile
        self._taken, self._sites_to_profile = self._added, []
        try:
            await self._update_profiles(None if profiles_all else sites)
            if not self._commits.failure:
                await asyncio.to_thread(step)
        except Exception as error:
            self._commits.abort(error)
        return time.monotonic() - began

    async def _update_profiles(self, sites: list[str] | None) -> None:
        """Commit, and update the profiles of these sites; None stands for all that have changed."""
        self._commits.commit()
        if sites != [] and not self._commits.failure:
            update = await asyncio.to_thread(self._learn_profiles, sites)
            with self._commits.atomic():
                update.save(self._store)
            self._commits.commit()

    def _learn_profiles(self, sites: list[str] | None) -> ProfileUpdate:
        with Store(self._store.data) as store, store.transaction():
            return ProfileUpdate.learn(store, self._indexer.last_change, sites, may_wait=True)
