"""What a kernel's source may use, as plain Python. lowering.py gives numba its own form of each."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

# Flat numbers of any kind: a memoryview, bytes, an array.array or, except through `sized`, a numpy array.
Buffer = Any

OPTIONS = {"_nrt": False, "error_model": "numpy"}  # no reference counts, no checks for division by zero
unregistered_routines: list[Callable[..., Any]] = []


def routine(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call."""
    unregistered_routines.append(function)
    return function


def prefetch(array: Buffer, index: int) -> None:
    """Ask the processor for an element that will be needed soon. Any index is harmless."""


def bit_count(word: int) -> int:
    """Count the set bits of a 32-bit word."""
    return word.bit_count()


def eight_bytes(buffer: Buffer, at: int) -> int:
    """Read a little-endian number from any offset in a buffer of bytes, or 0 if it would leave the buffer.

    Once compiled, the highest bit is a sign, so mask the result.
    """
    return int.from_bytes(buffer[at : at + 8], "little") if 0 <= at <= len(buffer) - 8 else 0


def forward(buffers: T) -> T:
    """Promise the compiler that no index into these buffers is negative, which makes access faster."""
    return buffers


class KernelArgs(tuple[T, ...]):
    """Named tuples of memoryviews, all of one type, that a kernel takes as one argument.

    Passing it costs the same however much it holds. A kernel may ask for its length, which must not be
    zero, and for an item, which comes as from `forward`.
    """

    def __init__(self, _: Iterable[T] = ()) -> None:
        items = [list(_buffer_words(item)) for item in self]
        starts = accumulate(map(len, items[:-1]), initial=1 + len(items))
        # The number of items, where each starts, and then each buffer's address and length.
        self._table = array("q", [len(items), *starts, *chain(*items)])
        self.address = self._table.buffer_info()[0]


def _buffer_words(item: Any) -> Iterator[int]:
    import numpy as np  # late, since commands that only read the store need none

    if isinstance(item, tuple):
        yield from chain(*map(_buffer_words, item))
    else:
        yield from (np.asarray(item).ctypes.data, len(item))
