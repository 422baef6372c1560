"""One writer for each data directory."""

import fcntl
import os
from pathlib import Path
from typing import TextIO

from search.errors import TseError


def lock_directory(data: Path) -> TextIO:
    """Hold the directory until the returned file is closed or the process dies, however it dies."""
    file = (data / "lock").open("a+")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with file:
            file.seek(0)
            holder = file.read().strip()
        raise TseError(f"{data} is in use by process {holder}; wait for it, or use another --data") from None
    file.truncate(0)
    print(os.getpid(), file=file, flush=True)
    return file


def is_locked(data: Path) -> bool:
    try:
        with (data / "lock").open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
