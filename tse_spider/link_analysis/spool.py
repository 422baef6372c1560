"""Arrays that wait on disk."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]


class Spool:
    """A nameless file in the given folder, since the system's temporary folder may be held in memory."""

    def __init__(self, dtype: np.dtype[Any], folder: Path) -> None:
        self._dtype = dtype
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._sizes: list[int] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def append(self, records: Records) -> None:
        self._sizes.append(self._file.write(records.tobytes()))

    def __iter__(self) -> Iterator[Records]:
        self._file.seek(0)
        return (np.frombuffer(self._file.read(size), self._dtype) for size in self._sizes)

    def whole(self) -> Records:
        self._file.seek(0)
        return np.frombuffer(self._file.read(), self._dtype)
