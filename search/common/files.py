"""Writes that survive a power cut, and noticing them."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

NOTICE_SECONDS = 0.001  # a reader need not look for a replaced file more often than this


_seeking = threading.Lock()


def read_at(file: BinaryIO, offset: int, size: int) -> bytes:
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
    """A new file whose content is on disk when the block ends. Its name is not, until `sync_directory`."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def replace_durably(path: Path, data: bytes) -> None:
    """Readers, and a restart after any crash, see the old content or the new, never a mix.

    It returns only after NOTICE_SECONDS, so that whatever a reader does from then on meets the new.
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
    """It differs once the file is made, replaced or removed."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
