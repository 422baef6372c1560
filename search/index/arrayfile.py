"""A file of named arrays.

arrays, each at a multiple of 8 | JSON: {name: [offset, bytes]} | JSON's length (u64) | XXH3 of all that (u64)

A compressed array (see array_compression.py) has its expanded size as a third number.
"""

import json
import mmap
import os
import struct
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from search.common.files import synced_file
from search.errors import DamagedIndexError
from search.index import array_compression

Array = NDArray[Any]

_NUMBER = struct.Struct("<Q")
_BYTES_FOR_THREADS = 16 << 20  # expanding fewer is faster than importing a thread pool
_MAX_COMPRESSED_BYTES = 24 << 20  # of one array; expanding takes about a millisecond for each megabyte


def damaged(path: Path, problem: str) -> DamagedIndexError:
    return DamagedIndexError(f"the index is damaged ({path} {problem}); rebuild it with `tse index`")


def write_arrays(path: Path, arrays: Mapping[str, Array], compressed: Collection[str] = ()) -> None:
    """The arrays named in `compressed` are compressed if that is worth while."""
    checksum = xxh3_64()
    places: dict[str, tuple[int, ...]] = {}
    with synced_file(path) as file:

        def write(data: Any) -> None:
            checksum.update(data)
            file.write(data)

        for name, array in arrays.items():
            is_wanted = name in compressed and array.nbytes <= _MAX_COMPRESSED_BYTES
            if is_wanted and (packed := array_compression.compress(array)):
                places[name] = (file.tell(), len(packed), array.nbytes)
                write(packed)
            else:
                places[name] = (file.tell(), array.nbytes)
                write(np.ascontiguousarray(array).reshape(-1).view(np.uint8))
            write(bytes(-file.tell() % 8))
        table = json.dumps(places).encode()
        write(table + _NUMBER.pack(len(table)))
        file.write(_NUMBER.pack(checksum.intdigest()))


class CopyBudget:
    """How many bytes of index files this process may hold as private copies.

    Reading a mapped file kills the process (SIGBUS) if someone has cut the file short, as `cp` does when it
    overwrites one. So searches read copies, and map only the files that do not fit in the budget.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.was_exceeded = False
        self._copies: WeakValueDictionary[object, Array] = WeakValueDictionary()
        self._lock = threading.Lock()

    def allocate(self, size: int) -> Array | None:
        with self._lock:
            if size + sum(map(len, self._copies.values())) > self.limit:
                self.was_exceeded = True
                return None
            self._copies[object()] = copy = np.empty(size, "B")
            return copy


MAX_COPIED_BYTES = 1 << 30
COPIES = CopyBudget(MAX_COPIED_BYTES)


def _load(path: Path, copy: bool) -> memoryview:
    """Copy or map a file. The content stays valid even if the file is deleted."""
    with path.open("rb") as file:
        if not (size := os.fstat(file.fileno()).st_size):
            return memoryview(b"")
        if copy and (buffer := COPIES.allocate(size)) is not None:
            return buffer.data[: file.readinto(buffer.data)].toreadonly()
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def evict(mapped: Any) -> None:
    """Release the resident memory of a mapped file, given any view of it. The views stay valid."""
    owner = getattr(mapped, "base", mapped).obj
    if isinstance(owner, mmap.mmap):
        owner.madvise(mmap.MADV_DONTNEED)


def read_arrays(path: Path, types: Mapping[str, str], copy: bool = False) -> dict[str, Array]:
    """Verify a file and return the arrays named in `types`, which gives each one's numpy type code."""
    content = _load(path, copy)
    if len(content) < 16 or xxh3_64(content[:-8]).intdigest() != _NUMBER.unpack(content[-8:])[0]:
        raise damaged(path, "fails its checksum")
    try:
        places = json.loads(bytes(content[-16 - _NUMBER.unpack(content[-16:-8])[0] : -16]))
        chosen = [places[name] for name in types]
        expanded = sum(sum(place[2:]) for place in chosen)
        found = (_in_threads if expanded > _BYTES_FOR_THREADS else map)(
            partial(_array_bytes, content), chosen
        )
        return dict(zip(types, map(np.frombuffer, found, types.values()), strict=True))
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise damaged(path, "has a bad table of contents") from error


def _in_threads(read: Callable[[list[int]], memoryview], places: list[list[int]]) -> Iterable[memoryview]:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(read, places))


def _array_bytes(content: memoryview, place: list[int]) -> memoryview:
    offset, size, expanded_size = [*place, 0][:3]
    if expanded_size > _MAX_COMPRESSED_BYTES:
        raise ValueError("an array is too large to have been compressed")
    stored = content[offset:][:size]
    return array_compression.expand(stored, expanded_size) if expanded_size else stored


def are_offsets(offsets: Array, count: int, end: int) -> bool:
    """Whether `offsets` cuts the range from 0 to `end` into `count` slices."""
    return bool(
        count >= 0
        and len(offsets) == count + 1
        and offsets[0] == 0
        and offsets[-1] == end
        and (offsets[:-1] <= offsets[1:]).all()
    )


def offsets_from(sizes: Any, code: str = "i") -> Array:
    """The start offsets of consecutive slices of these sizes, followed by the end offset."""
    offsets = np.zeros(len(sizes) + 1, code)
    np.cumsum(sizes, out=offsets[1:], dtype=code)
    return offsets
