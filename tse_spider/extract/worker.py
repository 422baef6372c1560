"""A sandboxed process that extracts documents for code on the event loop, which never waits for it."""

import asyncio
import fcntl
import gc
import os
import pickle
import time
from collections import deque
from contextlib import suppress
from typing import NamedTuple

import msgspec

from tse_spider.extract.content import Content, RawDocument, UnreadableError
from tse_spider.extract.registry import MAX_MEMORY, MAX_SECONDS, format_of_document, read_document
from tse_spider.extract.sandbox import LENGTH_BYTES, Child, frame

_PIPE_BYTES = 1 << 20  # holds enough documents to keep the process busy while the event loop is
_encode = msgspec.msgpack.Encoder().encode  # many times quicker than pickle, for a page's links
_decode = msgspec.msgpack.Decoder(Content).decode


class Extracted(NamedTuple):
    content: Content
    cpu_seconds: float


class InterruptedJobError(Exception):
    """The process ended for a reason that was not this document. Another worker can take it."""

    def __init__(self, was_running: bool) -> None:
        self.was_running = was_running


class _Job(NamedTuple):
    result: asyncio.Future[Extracted]
    may_be_slow: bool


class ExtractionWorker:
    """Takes several documents at a time, and finishes them in order. If it crashes, the first is to blame."""

    def __init__(self) -> None:
        self.is_closed = False
        self.is_warm = False  # it has finished a document, so its imports are done
        self.jobs: deque[_Job] = deque()
        self._loop = asyncio.get_running_loop()
        self._child = Child(MAX_MEMORY)
        self._calls, self._outcomes = self._child.calls.fileno(), self._child.outcomes.fileno()
        self._unsent, self._received = bytearray(), bytearray()
        self._is_waiting_to_send = False
        for pipe in (self._calls, self._outcomes):
            os.set_blocking(pipe, False)
            with suppress(AttributeError, OSError):  # only Linux has it, and it may refuse
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._loop.add_reader(self._outcomes, self.receive)

    @property
    def has_room(self) -> bool:
        """Whether a further document would start soon."""
        is_held_up = self._unsent or any(job.may_be_slow for job in self.jobs)
        return self.is_warm and not self.is_closed and not is_held_up

    def submit(self, document: RawDocument, may_be_slow: bool) -> asyncio.Future[Extracted]:
        self.jobs.append(job := _Job(self._loop.create_future(), may_be_slow))
        self._unsent += frame((__name__, extract_encoded.__name__, document, MAX_SECONDS))
        self._send()
        return job.result

    def _send(self) -> None:
        try:
            del self._unsent[: os.write(self._calls, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # `receive` finds out why
            self._unsent.clear()
        if self._unsent and not self._is_waiting_to_send:
            self._loop.add_writer(self._calls, self._send)
        elif self._is_waiting_to_send and not self._unsent:
            self._loop.remove_writer(self._calls)
        self._is_waiting_to_send = bool(self._unsent)

    def receive(self) -> None:
        """Take the outcomes that are ready."""
        try:
            data = os.read(self._outcomes, _PIPE_BYTES)
        except BlockingIOError:
            return
        if not data:
            self._on_end()
            return
        received = self._received
        received += data
        while len(received) >= (end := LENGTH_BYTES + int.from_bytes(received[:LENGTH_BYTES])):
            self._finish(*pickle.loads(received[LENGTH_BYTES:end]))
            del received[:end]
        if self._unsent:
            self._send()

    def _finish(self, result: tuple[bytes, float], error: tuple[str, str] | None) -> None:
        self.is_warm = True
        if (future := self.jobs.popleft().result).cancelled():
            return
        if error:
            future.set_exception(UnreadableError(*error))
        else:
            future.set_result(Extracted(_decode(result[0]), result[1]))

    def _on_end(self) -> None:
        for position, job in enumerate(self.jobs):
            if not job.result.cancelled():
                if position == 0 and not self._child.was_killed:
                    job.result.set_exception(self._child.cause_of_end(MAX_SECONDS))
                else:
                    job.result.set_exception(InterruptedJobError(was_running=position == 0))
        self.close()

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed = True
            self._loop.remove_reader(self._outcomes)
            self._loop.remove_writer(self._calls)
            self._child.close()
            while self.jobs:
                self.jobs.pop().result.cancel()


def extract_encoded(document: RawDocument) -> tuple[bytes, float]:
    """Runs in the worker's process."""
    began = time.process_time()
    if not format_of_document(document).sandboxed:
        gc.disable()  # it would scan a page's nodes again and again, and they form no cycles
    try:
        return _encode(read_document(document)), time.process_time() - began
    finally:
        gc.enable()
