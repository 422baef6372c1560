"""The lock that allows one writer in each data directory."""

import fcntl
import os
import time
from pathlib import Path
from typing import TextIO

from search.common.data_dir import SERVICE_LOCK_FILE, WAITING_LOCK_FILE, WRITE_LOCK_FILE
from search.errors import TseError

SERVICE_PATIENCE = 60  # seconds for `tse run` to stop its crawl
_PATIENCE = 0.25  # `is_locked` in another process holds the lock too, for a moment
_PAUSE = 0.01


class DirectoryInUseError(TseError):
    """Another process is writing to the data directory."""


def lock_directory(data: Path) -> TextIO:
    """Lock the directory until the returned file is closed or the process ends, even by a kill."""
    if not os.access(data, os.W_OK):
        raise TseError(f"{data} is read-only; allow writing to it, or work on a copy of it")
    file = (data / WRITE_LOCK_FILE).open("a+")
    if _wait_for(file, _PATIENCE) or (is_locked(data, SERVICE_LOCK_FILE) and _ask_service(data, file)):
        file.truncate(0)
        print(os.getpid(), file=file, flush=True)
        return file
    with file:
        file.seek(0)
        holder = file.read().strip()
    raise DirectoryInUseError(f"{data} is in use by process {holder}; wait for it, or use another --data")


def lock_service(data: Path) -> TextIO:
    """Only one `tse run` works on a directory. It gives up the writer's lock to any command that asks."""
    file = (data / SERVICE_LOCK_FILE).open("a")
    if not _wait_for(file, _PATIENCE):
        file.close()
        raise DirectoryInUseError(f"another `tse run` is at work in {data}; stop it, or use another --data")
    return file


def is_locked(data: Path, name: str = WRITE_LOCK_FILE) -> bool:
    try:
        with (data / name).open() as file:
            return not _try_lock(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _ask_service(data: Path, file: TextIO) -> bool:
    with (data / WAITING_LOCK_FILE).open("a") as waiting:
        return _wait_for(waiting, SERVICE_PATIENCE) and _wait_for(file, SERVICE_PATIENCE)


def _wait_for(file: TextIO, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (is_mine := _try_lock(file, fcntl.LOCK_EX)) and time.monotonic() < deadline:
        time.sleep(_PAUSE)
    return is_mine


def _try_lock(file: TextIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
