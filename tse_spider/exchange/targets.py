"""Writes an export atomically. It replaces only an earlier export that nobody has changed."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from search.errors import TseError, UsageError

STANDARD_OUTPUT = Path("-")
_RECORDS = "exports"  # in the data directory: for each path, the state in which an export left it


@contextmanager
def file_target(path: Path, data: Path) -> Iterator[IO[bytes]]:
    if path == STANDARD_OUTPUT:
        yield sys.stdout.buffer
    elif path.is_fifo() or path.is_char_device():
        with path.open("wb") as output:
            yield output
    elif path.is_dir():
        raise TseError(f"{path} is a directory, and this format is one file")
    else:
        with _staging(path, data) as (staging, target):
            with (staging / "export").open("wb") as output:
                yield output
                output.flush()
                os.fsync(output.fileno())
            _refuse_foreign(target, data)  # again, since an export can take minutes
            (staging / "export").replace(target)


@contextmanager
def directory_target(path: Path, data: Path) -> Iterator[Path]:
    if path == STANDARD_OUTPUT:
        raise UsageError("this format is a directory, so it cannot go to standard output")
    if path.exists() and not path.is_dir():
        raise TseError(f"{path} is a file, and this format is a directory")
    with _staging(path, data) as (staging, target):
        made = staging / "export"
        made.mkdir()
        yield made
        _refuse_foreign(target, data)
        if target.exists():  # keep the directory itself: it may be the current one, or a mount point
            _move_entries(target, staging)
            _move_entries(made, target)
        else:
            made.rename(target)


def _move_entries(source: Path, destination: Path) -> None:
    with os.scandir(source) as entries:
        for entry in entries:
            shutil.move(entry, destination / entry.name)


@contextmanager
def _staging(path: Path, data: Path) -> Iterator[tuple[Path, Path]]:
    """A scratch directory beside the target, and the target with its links resolved."""
    target = path.resolve()
    _refuse_foreign(target, data)
    target.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(target.parent, os.W_OK):
        raise TseError(f"cannot write in {target.parent}")
    with tempfile.TemporaryDirectory(prefix=".tse-export-", dir=target.parent) as staging:
        yield Path(staging), target
    with suppress(OSError):  # a read-only data directory costs only the right to replace this export
        _record_path(target, data).parent.mkdir(exist_ok=True)
        _record_path(target, data).write_text(str(_state(target)))


def _refuse_foreign(target: Path, data: Path) -> None:
    if not target.exists() or not (state := _state(target)):
        return
    record = _record_path(target, data)
    if not record.is_file() or record.read_text() != str(state):
        raise TseError(f"{target} exists and is not an untouched export of {data}; remove it or name another")


def _record_path(target: Path, data: Path) -> Path:
    return data / _RECORDS / xxh3_64_hexdigest(os.fsencode(target))


def _state(target: Path) -> int:
    """A digest of names, sizes and times; 0 for an empty file or directory."""
    if not target.is_dir():
        return target.stat().st_size and _stamp(target.name, target.stat())
    with os.scandir(target) as entries:
        return sum(_stamp(entry.name, entry.stat(follow_symlinks=False)) for entry in entries)


def _stamp(name: str, status: os.stat_result) -> int:
    return xxh3_64_intdigest(os.fsencode(f"{name}/{status.st_size}/{status.st_mtime_ns}"))
