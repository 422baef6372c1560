"""Decides when each host may get its next request. Times are from `time.monotonic`."""

import heapq
from dataclasses import dataclass, field
from itertools import count
from math import inf

_NEGLIGIBLE = 0.02  # seconds; a shorter optional wait costs more than it saves


@dataclass(slots=True, eq=False)
class HostSlot:
    """The pace of one host and port, for both schemes."""

    name: str
    parallel: int  # requests at once, if it needs no gap
    min_delay: float = 0  # the user's delay, or Crawl-delay if that is longer
    throttle_delay: float = 0  # set by the HostThrottle extension
    backoff: float = 0  # grows with each failure
    not_before: float = 0
    in_flight: int = 0
    last_start: float = -inf
    last_end: float = -inf

    @property
    def gap(self) -> float:
        """The wait from the end of one response to the next request."""
        return max(self.min_delay, self.throttle_delay, self.backoff) if self.min_delay or self.backoff else 0

    def due(self) -> float:
        """When the next request may start. Infinite while the host must first respond."""
        if self.min_delay or self.backoff:
            return inf if self.in_flight else max(self.not_before, self.last_end + self.gap)
        if self.in_flight >= self.parallel:
            return inf
        spacing = self.throttle_delay / self.parallel
        return max(self.not_before, self.last_start + spacing if spacing > _NEGLIGIBLE else 0)

    def reduce_backoff(self) -> None:
        self.backoff = self.backoff / 2 if self.backoff > 10 * _NEGLIGIBLE else 0


@dataclass
class HostQueue:
    """A heap of the hosts that have work, by the time when each is due."""

    _heap: list[tuple[float, int, HostSlot]] = field(default_factory=list)
    _entries: dict[HostSlot, int] = field(default_factory=dict)  # each host's live entry in the heap
    _numbers: "count[int]" = field(default_factory=count)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def offer(self, host: HostSlot) -> None:
        if host not in self._entries and (due := host.due()) < inf:
            self._entries[host] = number = next(self._numbers)
            heapq.heappush(self._heap, (due, number, host))

    def withdraw(self, host: HostSlot) -> None:
        self._entries.pop(host, None)

    def next_time(self) -> float:
        while self._heap and self._entries.get(self._heap[0][2]) != self._heap[0][1]:
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else inf

    def pop(self, now: float) -> HostSlot | None:
        while self.next_time() <= now:
            host = heapq.heappop(self._heap)[2]
            del self._entries[host]
            if host.due() <= now:
                return host
            self.offer(host)  # its wait has grown since it was queued
        return None
