"""Copies many slices of an array at once."""

import numpy as np

from search.index.arrayfile import Array
from search.jit import Buffer, Kernel


def gather(values: Array, starts: Array, slices: Array) -> Array:
    """Concatenate the chosen slices of `values`."""
    return gather_between(values, starts[slices], starts[slices + 1])


def gather_between(values: Array, starts: Array, ends: Array) -> Array:
    lows, highs = starts.astype("Q") * values.itemsize, ends.astype("Q") * values.itemsize
    gathered = np.empty((highs - lows).sum(), "B")
    # Read-only bytes, so that one compiled form serves all arrays.
    _gather(np.frombuffer(values.view("B").data.toreadonly(), "B"), lows, highs, gathered)
    return gathered.view(values.dtype)


@Kernel
def _gather(values: Buffer, lows: Buffer, highs: Buffer, gathered: Buffer) -> None:
    filled = np.uint64(0)
    for i in range(len(lows)):
        for at in range(lows[i], highs[i]):
            gathered[filled] = values[at]
            filled += np.uint64(1)
