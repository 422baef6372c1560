"""`tse backup`: a copy of a data directory that is consistent even during a crawl."""

import os
import shutil
from pathlib import Path

from search.common.data_dir import INDEX_FOLDER
from search.common.files import identity, sync_directory
from search.errors import TseError, UsageError
from search.index.manifest import generations
from tse_spider.collection.base import Collection
from tse_spider.store import copy_database
from tse_spider.store.lock import lock_directory

# Shards are copied one by one. The rest matters only to running processes, or to this machine.
_NOT_COPIED = shutil.ignore_patterns(
    "shards", "exports", ".*", "lock", "*.lock", "*_WRITELOCK", "*-wal", "*-shm", "*-journal"
)


def back_up(collection: Collection, target: Path) -> None:
    """The copy is made beside the target and then renamed, so it appears whole or not at all."""
    data, target = collection.data, target.resolve()
    if not collection.has_store() and not (data / INDEX_FOLDER).is_dir():
        raise TseError(f"{data} holds no crawl; start one with `tse crawl URL`")
    if target.is_relative_to(data.resolve()):
        raise UsageError(f"{target} is inside the data directory; name a folder outside it")
    if target.exists() and (not target.is_dir() or target.is_mount() or any(target.iterdir())):
        raise TseError(f"{target} already exists; name a new folder")
    staging = target.with_name(f".{target.name}.tse-backup")
    staging.mkdir(parents=True, exist_ok=True)
    with lock_directory(staging):
        try:
            shutil.rmtree(copy := staging / "copy", ignore_errors=True)  # that of a backup that was killed
            copy.mkdir(mode=data.stat().st_mode | 0o700)
            collection.copy_to(copy)
            for path in (*copy.rglob("*"), copy):
                sync_directory(path)  # it syncs a file as well
            copy.rename(target)  # fails if the target has been filled meanwhile
            sync_directory(target.parent)
        finally:
            shutil.rmtree(staging)


def copy_directory(data: Path, copy: Path) -> None:
    """Copy the index before the store, so that it is not ahead of the store and can catch up."""
    if (data / INDEX_FOLDER).is_dir():
        _copy_index(data / INDEX_FOLDER, copy / INDEX_FOLDER)
    for name in _names_in(data) - {INDEX_FOLDER}:
        if name.endswith(".sqlite"):
            copy_database(data / name, copy / name)
        elif (data / name).is_dir():
            shutil.copytree(data / name, copy / name)
        else:
            shutil.copyfile(data / name, copy / name)


def update_copy(copy: Collection) -> None:
    """Bring the copied index up to date with the copied store. If it cannot catch up, rebuild it."""
    if copy.has_store():
        with copy.write() as writer:
            try:
                writer.update_index()
            except TseError:
                writer.update_index(fresh=True)


def _copy_index(index: Path, copy: Path) -> None:
    """Repeat until no commit came in between. A further round copies only the files that are new."""
    copy.mkdir()
    copied: dict[str, object] = {}
    while True:
        before = sorted(generations(index))
        current = {name: identity(index / name) for name in _names_in(index)}
        for name in copied.keys() - current.keys():
            (copy / name).unlink(missing_ok=True)
        for name, _ in current.items() - copied.items():
            try:
                shutil.copyfile(index / name, copy / name)
            except FileNotFoundError:
                if (index / name).exists():
                    raise
        copied = dict(current)
        if sorted(generations(index)) == before:
            return


def _names_in(folder: Path) -> set[str]:
    names = os.listdir(folder)  # noqa: PTH208
    return set(names) - _NOT_COPIED(folder, names)
