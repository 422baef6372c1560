"""Calls a function in a child process with limits on time and memory, so that no file can hang a crawl.

One child serves every call, in order, until a file kills it. Each call and each outcome goes through its
pipes as a frame: a length, and then a pickle. The child holds no lock, and it ends when its parent does.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import IO, Any

from tse_spider.extract.content import UnreadableError

LENGTH_BYTES = 8
_WALL_TIME_FACTOR = 10  # the limit on elapsed time, as a multiple of the limit on CPU time


class Child:
    def __init__(self, max_memory: int) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({max_memory})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # otherwise Ctrl-C would make a good file look damaged
        )
        assert self._process.stdin and self._process.stdout
        self.calls, self.outcomes = self._process.stdin, self._process.stdout

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    @property
    def was_killed(self) -> bool:
        """Whether something else ended it, such as the system when it is short of memory."""
        return self._process.wait() in (-signal.SIGKILL, -signal.SIGTERM)

    def cause_of_end(self, seconds: float) -> UnreadableError:
        if self._process.wait() in (-signal.SIGPROF, -signal.SIGALRM):
            return UnreadableError("too-large", f"reading the file takes more than {seconds:.2g} seconds")
        return UnreadableError("damaged", "the file crashed its reader, or needs too much memory")

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._process:  # closes its pipes and waits for it
            pass


class Sandbox:
    def __init__(self, max_memory: int) -> None:
        self._max_memory = max_memory
        self._child: Child | None = None
        self._lock = threading.Lock()
        atexit.register(self.close)

    def call(self, module: str, function: str, argument: object, seconds: float) -> Any:
        """Return `module.function(argument)`, or raise `UnreadableError`. Safe to call from any thread."""
        with self._lock:
            if self._child is None or self._child.has_ended:
                self.close()
                self._child = Child(self._max_memory)
            with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):
                self._child.calls.write(frame((module, function, argument, seconds)))
                self._child.calls.flush()
                result, error = _read_frame(self._child.outcomes)
                if error:
                    raise UnreadableError(*error)
                return result
            raise self._child.cause_of_end(seconds)

    def close(self) -> None:
        if self._child is not None:
            self._child.close()
            self._child = None


def frame(message: object) -> bytes:
    pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(pickled).to_bytes(LENGTH_BYTES) + pickled


def _read_frame(pipe: IO[bytes]) -> Any:
    return pickle.loads(pipe.read(int.from_bytes(pipe.read(LENGTH_BYTES))))


def serve(max_memory: int) -> None:
    """The child's main loop. It ends when either pipe is closed, as when the parent dies."""
    import resource

    for limit, value in ((resource.RLIMIT_AS, max_memory), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError):  # the system's own limit is lower, or it has none of this kind
            resource.setrlimit(limit, (value, value))
    outcomes = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not mix with the outcomes
    while True:
        module, name, argument, seconds = _read_frame(sys.stdin.buffer)
        function = getattr(import_module(module), name)
        _set_deadline(seconds)
        outcome: tuple[object, tuple[str, str] | None]
        try:
            outcome = function(argument), None
        except UnreadableError as error:
            outcome = None, (error.reason, str(error))
        _set_deadline(0)
        outcomes.write(frame(outcome))
        outcomes.flush()


def _set_deadline(seconds: float) -> None:
    """Neither signal has a handler, so they end the process even inside a library. 0 cancels."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds * _WALL_TIME_FACTOR)
