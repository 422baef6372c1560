"""Starting the programs that a benchmark times, and what each run cost."""

import os
import re
import resource
import select
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

TSE = str(Path(sys.executable).with_name("tse"))
CORES = os.sched_getaffinity(0)
LAST_CORE = {max(CORES)}
MB_PER_KIB = 1024 / 1e6
SAMPLE_SECONDS = 0.05

Feed = Callable[[IO[bytes]], None]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    resident: float  # the peak, in MB
    private: float  # the same without mapped files, which the system can drop at any time


def start(argv: Iterable[object], cores: set[int] = CORES, **streams: Any) -> subprocess.Popen:
    """Python may cache its bytecode, as it does for users."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    process = subprocess.Popen(list(map(str, argv)), env=environment, **streams)
    os.sched_setaffinity(process.pid, cores)
    return process


def run(
    argv: Iterable[object],
    cores: set[int] = CORES,
    feed: Feed | None = None,
    shown: bool = False,
    statuses: tuple[int, ...] = (0,),
) -> Cost:
    """Run a program to its end. `feed` writes its input. Its output appears if `shown`, or if it fails."""
    with tempfile.TemporaryFile() as log:
        output = sys.stderr if shown else log
        began = time.perf_counter()
        with start(
            argv, cores, stdin=subprocess.PIPE, stdout=output, stderr=output, pipesize=1 << 20
        ) as child:
            threading.Thread(target=_feed, args=(child.stdin, feed)).start()
            resident, private = _peaks_until_exit(child.pid)
            seconds = time.perf_counter() - began
            _, status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) not in statuses:
            log.seek(0)
            raise SystemExit(f"{' '.join(child.args)} failed\n{log.read()[-2000:].decode(errors='replace')}")
    # The kernel's figure is exact, but starts from the size of this process.
    if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        resident = usage.ru_maxrss * MB_PER_KIB
    return Cost(seconds, usage.ru_utime + usage.ru_stime, resident, private)


@contextmanager
def serving(argv: Iterable[object], cores: set[int] = CORES) -> Iterator[tuple[str, int]]:
    """Start a server that announces itself as `tse serve` does, and yield its URL and its process's id."""
    with start(argv, cores, stderr=subprocess.PIPE, text=True) as server:
        try:
            announced = (re.match(r"Serving .*(http\S+)", line) for line in server.stderr)
            yield next(filter(None, announced))[1], server.pid
        finally:
            server.terminate()


def megabytes_of(pid: int, field: str) -> float:
    """A process's peak memory (VmHWM) or its private memory (RssAnon); 0 once it has ended."""
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * MB_PER_KIB if found else 0


def _feed(pipe: IO[bytes], feed: Feed | None) -> None:
    with suppress(BrokenPipeError), pipe:
        if feed:
            feed(pipe)


def _peaks_until_exit(pid: int) -> tuple[float, float]:
    resident = private = 0.0
    with os.fdopen(os.pidfd_open(pid), "rb") as ended:
        while not select.select([ended], [], [], SAMPLE_SECONDS)[0]:
            resident = max(resident, megabytes_of(pid, "VmHWM"))
            private = max(private, megabytes_of(pid, "RssAnon"))
    return resident, private
