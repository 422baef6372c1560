"""Chooses the URLs to check between sweeps, within an allowance of requests.

A URL that changes at rate r, and was checked t seconds ago, has been stale for r t² / 2 seconds on average.
That is the gain of checking it now. Always taking the highest gains checks each URL in proportion to the
square root of its rate, which gives the shortest mean delay for a number of requests.
"""

import math

from tse_spider.store import Store
from tse_spider.store.watched import PlannedCheck

MOST_INTERVAL = 10  # seconds between plans
SHARE_OF_SWEEP = 0.15  # of a sweep's requests, in each refresh period
SHARE_OF_DELAY = 1 / 60  # a small site may instead use this much of what its delay allows
LEAST_DELAY = 0.1
RESERVE = 200  # requests that are saved up for a burst of changes
BATCH = 50
LEAST_GAIN = 1 / 20_000  # of the refresh period
OVERDUE_MARGIN = 0.005  # of the refresh period; a page that the sweep has not reached by then goes first


class Planner:
    """The fewer requests are left, the higher the gain must be. So certain changes can use the reserve."""

    def __init__(self, store: Store, refresh: float, delay: float) -> None:
        self.seeds: list[int] = []  # of the site
        self.pages = 0
        self.interval = min(refresh / 10, MOST_INTERVAL)  # also the least between two polls of a URL
        self._store = store
        self._refresh = refresh
        self._least_allowance = SHARE_OF_DELAY / max(delay, LEAST_DELAY)
        self._saved = float(RESERVE)
        self._time = 0.0

    def spend(self, requests: int) -> None:
        self._saved -= requests

    def plan(self, now: float) -> list[PlannedCheck]:
        """The URLs to fetch now, the most promising first."""
        allowance = max(SHARE_OF_SWEEP * self.pages / self._refresh, self._least_allowance)
        self._saved = min(self._saved + allowance * max(now - self._time, 0), RESERVE)
        self._time = now
        chosen: dict[int, PlannedCheck] = {}
        for candidate in sorted(self._candidates(now), key=lambda each: -each.gain):
            if len(chosen) == BATCH or candidate.gain < self._least_gain(self._saved - len(chosen)):
                break
            chosen.setdefault(candidate.visit.id, candidate)
        return list(chosen.values())

    def _least_gain(self, saved: float) -> float:
        return self._refresh * math.pow(LEAST_GAIN, saved / RESERVE) if saved >= 1 else math.inf

    def _candidates(self, now: float) -> list[PlannedCheck]:
        watched, refresh, found = self._store.watched, self._refresh, list[PlannedCheck]()
        for seed in self.seeds:
            common = {"seed": seed, "limit": BATCH, "wait": refresh / 2}
            found += watched.promising(
                **common, now=now, least_gain=self._least_gain(self._saved), least_age=self.interval
            )
            found += watched.checked_between(
                **common, earliest=now - refresh, latest=now - refresh * (1 - OVERDUE_MARGIN)
            )
        return found
