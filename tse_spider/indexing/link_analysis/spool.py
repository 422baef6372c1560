"""A temporary file of records of one type, which is then mapped as one array."""

import tempfile
from pathlib import Path
from typing import Any, Self

import numpy as np

from search.index.arrayfile import Array


class Spool:
    """The file is in the given folder, since the system's temporary folder may be in memory."""

    def __init__(self, dtype: np.dtype[Any], folder: Path) -> None:
        self._dtype = dtype
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return self._file.tell() // self._dtype.itemsize

    def append(self, records: Array) -> None:
        self._file.write(records.data)

    def mapped(self) -> Array:
        """All the records. They stay readable after the spool is closed."""
        if not self:
            return np.empty(0, self._dtype)
        return np.asarray(np.memmap(self._file, self._dtype, "r+"))
