"""The lock that allows one writer in each data directory."""

import fcntl
import os
import time
from pathlib import Path
from typing import TextIO

from search.common.data_dir import WRITE_LOCK_FILE
from search.errors import TseError

_TRIES = 25  # `is_locked` in another process holds the lock too, for a moment
_PAUSE = 0.01


class DirectoryInUseError(TseError):
    """Another process is writing to the data directory."""


def lock_directory(data: Path) -> TextIO:
    """Lock the directory until the returned file is closed or the process ends, even by a kill."""
    if not os.access(data, os.W_OK):
        raise TseError(f"{data} is read-only; allow writing to it, or work on a copy of it")
    file = (data / WRITE_LOCK_FILE).open("a+")
    for _ in range(_TRIES):
        if _try_lock(file, fcntl.LOCK_EX):
            file.truncate(0)
            print(os.getpid(), file=file, flush=True)
            return file
        time.sleep(_PAUSE)
    with file:
        file.seek(0)
        holder = file.read().strip()
    raise DirectoryInUseError(f"{data} is in use by process {holder}; wait for it, or use another --data")


def is_locked(data: Path) -> bool:
    try:
        with (data / WRITE_LOCK_FILE).open() as file:
            return not _try_lock(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _try_lock(file: TextIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
