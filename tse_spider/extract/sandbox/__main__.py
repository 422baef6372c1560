"""Answers requests until standard input ends, as it does when the parent dies."""

import json
import resource
import signal
import sys
from contextlib import suppress
from importlib import import_module

from tse_spider.extract.content import UnreadableError

MAX_MEMORY_BYTES = 1536 << 20
_WAITING_ALLOWANCE = 10  # the limit on elapsed time, as a multiple of that on CPU time


def serve() -> None:
    _limit(resource.RLIMIT_AS, MAX_MEMORY_BYTES)
    _limit(resource.RLIMIT_CORE, 0)
    while request := sys.stdin.buffer.readline():
        name, seconds, length = request.decode().split()
        converter = import_module(f"{__package__}.{name}")
        body = sys.stdin.buffer.read(int(length))
        _die_after(float(seconds))
        try:
            reply = {"result": converter.convert(body)}
        except UnreadableError as error:
            reply = {"reason": error.reason, "detail": str(error)}
        _die_after(0)
        print(json.dumps(reply), flush=True)


def _limit(what: int, most: int) -> None:
    with suppress(ValueError):  # the system's own limit is lower, or it has none of this kind
        resource.setrlimit(what, (most, most))


def _die_after(seconds: float) -> None:
    """Neither signal has a handler, so they end the process even inside a library. 0 disarms."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds * _WAITING_ALLOWANCE)


serve()
