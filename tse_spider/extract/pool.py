"""Spreads a crawl's extraction over the machine's cores.

A document of a sandboxed format always goes to a worker. Any other goes to one that has room, and is
otherwise read in the crawl's own process, so all cores stay busy. A worker takes time to start, so a small or
a polite crawl starts none but the one that sandboxed formats need.
"""

import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from tse_spider.extract.content import Content, RawDocument, UnreadableError
from tse_spider.extract.registry import format_of_document, read_document
from tse_spider.extract.worker import Extracted, ExtractionWorker, InterruptedJobError

MAX_WORKERS = 6  # the crawl's own process cannot save pages for more
JOBS_PER_WORKER = 24  # enough to last while the crawl's process saves a burst of pages
LEAST_FILES_AHEAD = 500  # for a worker to start before any cost is known
LEAST_SECONDS_AHEAD = 0.6  # of extraction, for each worker; starting one costs about half of it
LEAST_BUSY_SHARE = 0.1  # of the elapsed time that goes into extraction

_RECENT_DOCUMENTS = 64
_LEAST_SAMPLE = 8
_WARM_UP = RawDocument("http://localhost/", b"<title>A</title><p>Any page loads the reader.", "text/html", [])


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ExtractionPool:
    """`backlog` tells how many documents are known to be coming."""

    def __init__(self, backlog: Callable[[], int], cores: int) -> None:
        self.documents_in_workers = 0
        self._backlog = backlog
        self._cores = cores
        self._workers: list[ExtractionWorker] = []
        self._recent: deque[tuple[float, float]] = deque(maxlen=_RECENT_DOCUMENTS)  # when, and CPU seconds

    async def extract(self, document: RawDocument) -> Content:
        """The same result or error as `tse_spider.extract.extract` gives."""
        is_sandboxed = format_of_document(document).sandboxed
        content, cpu_seconds = await (
            self._in_sandbox(document) if is_sandboxed else self._anywhere(document)
        )
        self._recent.append((time.monotonic(), cpu_seconds))
        return content

    def expect_files(self, count: int) -> None:
        """Files come with no delay, so a worker for many of them can load while this process does."""
        if count >= LEAST_FILES_AHEAD and self._cores > 1:
            self._start_ahead()

    def _start_ahead(self) -> None:
        self._workers.append(worker := ExtractionWorker())
        worker.submit(_WARM_UP, may_be_slow=False).cancel()

    async def _in_sandbox(self, document: RawDocument) -> Extracted:
        kills = 0
        while kills < 2:
            worker = self._least_busy()
            if worker is None or (worker.jobs and self._gains_from_another(self._cores)):
                self._workers.append(worker := ExtractionWorker())
            try:
                return await self._submit(worker, document, may_be_slow=True)
            except InterruptedJobError as error:
                kills += error.was_running
        raise UnreadableError("too-large", "reading the file needs more memory than the system has")

    async def _anywhere(self, document: RawDocument) -> Extracted:
        self._drop_closed()
        for worker in self._workers:
            if len(worker.jobs) >= JOBS_PER_WORKER or not worker.has_room:
                worker.receive()
        free = (each for each in self._workers if each.has_room and len(each.jobs) < JOBS_PER_WORKER)
        if self._cores > 1 and (chosen := min(free, key=lambda each: len(each.jobs), default=None)):
            with suppress(UnreadableError, InterruptedJobError):  # a worker's limits are not this format's
                return await self._submit(chosen, document, may_be_slow=False)
        elif self._gains_from_another(self._cores - 1):
            self._start_ahead()
        began = time.thread_time()
        return Extracted(read_document(document), time.thread_time() - began)

    async def _submit(self, worker: ExtractionWorker, document: RawDocument, may_be_slow: bool) -> Extracted:
        extracted = await worker.submit(document, may_be_slow)
        self.documents_in_workers += 1
        return extracted

    def _least_busy(self) -> ExtractionWorker | None:
        self._drop_closed()
        return min(self._workers, key=lambda each: len(each.jobs), default=None)

    def _drop_closed(self) -> None:
        self._workers = [each for each in self._workers if not each.is_closed]

    def _gains_from_another(self, most_workers: int) -> bool:
        workers = len(self._workers)
        if workers >= min(most_workers, MAX_WORKERS) or len(self._recent) < _LEAST_SAMPLE:
            return False
        costs = sorted(cost for _, cost in self._recent)[:-1]  # the slowest may have paid for imports
        is_busy = sum(costs) >= LEAST_BUSY_SHARE * (time.monotonic() - self._recent[0][0])
        seconds_ahead = sum(costs) / len(costs) * self._backlog()
        is_started = all(each.is_warm for each in self._workers)
        return is_busy and is_started and seconds_ahead >= LEAST_SECONDS_AHEAD * (workers + 1)

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()
