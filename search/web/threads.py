"""Runs request handlers in threads, so that a slow search does not stop the event loop."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context

from starlette.requests import Request
from starlette.responses import Response

MAX_THREADS = 32  # slow requests that can run at one time
BATCH_SECONDS = 0.01  # a thread takes no further request after this long

Handler = Callable[[Request], Response]


class HandlerThreads:
    """A thread pool that runs requests in batches.

    One thread handles the waiting requests in turn while the event loop waits for it, because threads that
    compete for the GIL slow each other down. If a batch runs late, the loop stops waiting, and another
    thread takes the remaining requests.
    """

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(MAX_THREADS)
        self._waiting: deque[tuple[Handler, Request, asyncio.Future[Response | Exception]]] = deque()
        self._finished: deque[tuple[asyncio.Future[Response | Exception], Response | Exception]] = deque()
        self._is_scheduled = False

    def endpoint(self, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        """Wrap a blocking handler as a Starlette endpoint."""

        async def run(request: Request) -> Response:
            future: asyncio.Future[Response | Exception] = asyncio.get_running_loop().create_future()
            context = copy_context()
            self._waiting.append((lambda request: context.run(handler, request), request, future))
            self._schedule_batch()
            if isinstance(outcome := await future, Exception):
                raise outcome
            return outcome

        return run

    def _schedule_batch(self) -> None:
        if self._waiting and not self._is_scheduled:
            self._is_scheduled = True
            asyncio.get_running_loop().call_soon(self._start_batch)

    def _start_batch(self) -> None:
        self._is_scheduled = False
        batch = self._pool.submit(self._run_batch)
        with suppress(TimeoutError):
            batch.result(2 * BATCH_SECONDS)
        if not batch.done():
            asyncio.wrap_future(batch).add_done_callback(lambda _: self._deliver())
        self._deliver()
        self._schedule_batch()

    def _run_batch(self) -> None:
        deadline = time.monotonic() + BATCH_SECONDS
        while time.monotonic() < deadline:
            try:
                handler, request, future = self._waiting.popleft()
            except IndexError:
                return
            try:
                self._finished.append((future, handler(request)))
            except Exception as error:
                self._finished.append((future, error))

    def _deliver(self) -> None:
        while self._finished:
            future, outcome = self._finished.popleft()
            if not future.cancelled():
                future.set_result(outcome)
