"""File writes that survive a power cut, and detecting that a file has changed."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO

NOTICE_SECONDS = 0.001  # a reader need not look for a replaced file more often than this


_seeking = threading.Lock()


def read_at(file: IO[bytes], offset: int, size: int) -> bytes:
    """Read from a file that threads share. Windows has no `pread`."""
    if hasattr(os, "pread"):
        return os.pread(file.fileno(), size, offset)
    with _seeking:
        file.seek(offset)
        return file.read(size)


def sync_directory(directory: Path) -> None:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def synced_file(path: Path) -> Iterator[BinaryIO]:
    """Open a new file, and sync its content at the end of the block. `sync_directory` syncs its name."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def replace_durably(path: Path, data: bytes) -> None:
    """Replace a file atomically: readers, and a restart after a crash, see the old content or the new.

    It waits NOTICE_SECONDS before it returns, so every search that starts later sees the new content.
    """
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
    try:
        with synced_file(draft) as file:
            file.write(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_directory(path.parent)
    time.sleep(NOTICE_SECONDS)


def identity(path: Path) -> tuple[int, int, int] | None:
    """A value that changes when the file is created, changed or removed."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
