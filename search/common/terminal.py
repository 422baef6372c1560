"""What all commands share: the default data directory, process set-up, errors and safe printing."""

import atexit
import gc
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from search.errors import TseError

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # imports create many objects, and almost no garbage
_OPEN_FILES = 10_240  # the most that every macOS grants

# Control characters, and the marks that reorder the rest of a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def default_data() -> Path:
    return Path(os.environ.get("TSE_DATA") or "data")


def printable(text: str) -> str:
    """Make a text one line, with no character that controls a terminal."""
    return _UNPRINTABLE.sub(" ", text)


def say(message: str) -> None:
    """Print a message to standard error."""
    print(printable(message), file=sys.stderr)


def exit_status(command: Callable[[], int]) -> int:
    """Run a command, turning each expected failure into one line and a status."""
    _spare_idle_work()
    _allow_open_files()
    try:
        status = command()
        sys.stdout.flush()
    except TseError as error:
        say(f"tse: {error}")
        return error.exit_status
    except BrokenPipeError:
        # The reader has closed the pipe, as `| head` does. Keep the flush at exit from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        say(f"tse: {error.filename}: {error.strerror}" if error.filename else f"tse: {error}")
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Raise SystemExit at SIGTERM, so that half-written output is removed, as at Ctrl-C."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _allow_open_files() -> None:
    """Raise the limit on open files. A segment keeps up to three open, and the default can be 256."""
    with suppress(ImportError):  # only Unix has such a limit
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))


def _spare_idle_work() -> None:
    """Turn off needless background work, which takes a sixth of a search's CPU time."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's threads would spin for nothing
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # so that the collections at exit have nothing to scan
