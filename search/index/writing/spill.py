"""Arrays that wait on disk until a segment is finished."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from search.index.arrayfile import Array


class Spill:
    """A temporary file of arrays of non-negative integers, each kept in the narrowest type that holds it."""

    def __init__(self, directory: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
        self._shapes: list[list[tuple[int, np.dtype[np.unsignedinteger]]]] = []

    def append(self, *arrays: Array) -> None:
        narrowed = (array.astype(np.min_scalar_type(array.max(initial=0))) for array in arrays)
        self._shapes.append([(self._file.write(array.data), array.dtype) for array in narrowed])

    def __iter__(self) -> Iterator[list[Array]]:
        """The arrays of each `append`, in their narrow types."""
        self._file.seek(0)
        for shapes in self._shapes:
            yield [np.frombuffer(self._file.read(size), kind) for size, kind in shapes]

    def widened(self) -> Iterator[list[Array]]:
        """The arrays of each `append`, all as uint32, which kernels need."""
        return ([array.astype("I") for array in arrays] for arrays in self)

    def close(self) -> None:
        self._file.close()
