"""Calls a function in a child process with limits on time and memory, so that no file can hang a crawl.

One child serves every call until a file kills it. Requests and results are pickled through its pipes.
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
from typing import Any

from tse_spider.extract.content import UnreadableError

_WALL_TIME_FACTOR = 10  # the limit on elapsed time, as a multiple of the limit on CPU time


class Sandbox:
    def __init__(self, max_memory: int) -> None:
        self._command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({max_memory})"]
        self._child: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        atexit.register(self.close)

    def call(self, module: str, function: str, argument: object, seconds: float) -> Any:
        """Return `module.function(argument)`, or raise `UnreadableError`. Safe to call from any thread."""
        with self._lock:
            child = self._running_child()
            assert child.stdin and child.stdout
            with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):
                pickle.dump((module, function, argument, seconds), child.stdin)
                child.stdin.flush()
                result, error = pickle.load(child.stdout)
                if error:
                    raise UnreadableError(*error)
                return result
            if child.wait() in (-signal.SIGPROF, -signal.SIGALRM):
                raise UnreadableError("too-large", f"reading the file takes more than {seconds:.2g} seconds")
            raise UnreadableError("damaged", "the file crashed its reader, or needs too much memory")

    def _running_child(self) -> "subprocess.Popen[bytes]":
        if self._child is None or self._child.poll() is not None:
            self.close()
            self._child = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # otherwise Ctrl-C would make a good file look damaged
            )
        return self._child

    def close(self) -> None:
        if self._child is not None:
            self._child.kill()
            with suppress(BrokenPipeError), self._child:  # closes its pipes and waits for it
                self._child = None


def serve(max_memory: int) -> None:
    """The child's main loop. It ends when standard input does, as when the parent dies."""
    import resource

    for limit, value in ((resource.RLIMIT_AS, max_memory), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError):  # the system's own limit is lower, or it has none of this kind
            resource.setrlimit(limit, (value, value))
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not mix with the results
    while True:
        module, name, argument, seconds = pickle.load(sys.stdin.buffer)
        function = getattr(import_module(module), name)
        _set_deadline(seconds)
        outcome: tuple[object, tuple[str, str] | None]
        try:
            outcome = function(argument), None
        except UnreadableError as error:
            outcome = None, (error.reason, str(error))
        _set_deadline(0)
        pickle.dump(outcome, results)
        results.flush()


def _set_deadline(seconds: float) -> None:
    """Neither signal has a handler, so they end the process even inside a library. 0 cancels."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds * _WALL_TIME_FACTOR)
