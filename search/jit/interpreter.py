"""Runs a kernel's Python source on numpy arrays, with the results that the compiled kernel would give.

Numba widens each number that it reads, but a numpy scalar would overflow at its own width. So arrays are
read through memoryviews, which give Python's numbers. Arrays of 64-bit hashes stay as they are,
since they must wrap around.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from search.jit.primitives import KernelArgs

R = TypeVar("R")


def length_of(argument: Any) -> int:
    """The number of elements in all the buffers of an argument."""
    if isinstance(argument, tuple):
        return sum(map(length_of, argument))
    return len(argument) if hasattr(argument, "__len__") else 0


def interpret(function: Callable[..., R], arguments: tuple[object, ...]) -> R:
    with np.errstate(over="ignore"):
        return function(*map(_readable, arguments))


def _readable(argument: Any) -> Any:
    if isinstance(argument, tuple) and not isinstance(argument, KernelArgs):
        return getattr(argument, "_make", tuple)(map(_readable, argument))
    if not isinstance(argument, np.ndarray) or argument.dtype == np.uint64:
        return argument
    return argument.view(np.recarray) if argument.dtype.names else argument.data
