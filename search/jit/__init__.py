"""Kernels: plain Python over flat buffers, which numba compiles and caches on first use.

A kernel allocates nothing and, once compiled, checks no bounds. Loading numba takes longer than a small
search does, so a short-lived process may ask for small jobs to be interpreted from the same source.
"""

import threading
from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

# Flat numbers of any kind: a memoryview, bytes, an array.array or, in kernels that are never
# interpreted, a numpy array (whose scalars would wrap around where numba widens them).
Buffer = Any

OPTIONS = {"_nrt": False, "error_model": "numpy"}  # no reference counts, no checks for division by zero
_unregistered: list[Callable[..., Any]] = []
_compiling = threading.RLock()
_steps_to_interpret = 0


def interpret_up_to(steps: int) -> None:
    """Interpret kernels until they have done this much work in all, and compile them after that."""
    global _steps_to_interpret
    _steps_to_interpret = steps


def routine(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call."""
    _unregistered.append(function)
    return function


def prefetch(array: Buffer, index: int) -> None:
    """Ask the processor for an element that will be needed soon. Any index is harmless."""


def bit_count(word: int) -> int:
    """Count the set bits of a 32-bit word."""
    return word.bit_count()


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


class Kernel(Generic[P, R]):
    """A function that Python calls to do a whole job."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        self._dispatcher: Any = None
        self._entry_point: Callable[P, R] | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run compiled, for whatever types the arguments have."""
        result: R = self._load()(*args)
        return result

    def sized(self, steps: int | Callable[[], int]) -> Callable[P, R]:
        """Choose the interpreted or the compiled form for a job of this many steps (interpreted µs).

        The compiled form skips numba's type dispatch, so every call must pass the same types.
        """
        global _steps_to_interpret
        if _steps_to_interpret > 0:
            _steps_to_interpret -= steps() if callable(steps) else steps
            if _steps_to_interpret > 0:
                return self._function
        return self._entry_point or self._bind

    def _bind(self, *args: P.args, **kwargs: P.kwargs) -> R:
        dispatcher = self._load()
        entry_point: Callable[P, R] = dispatcher.compile(tuple(map(dispatcher.typeof_pyval, args)))
        self._entry_point = entry_point
        return entry_point(*args, **kwargs)

    def _load(self) -> Any:
        if self._dispatcher is None:
            with _compiling:
                self._dispatcher = self._dispatcher or _dispatcher_for(self._function)
        return self._dispatcher


def _dispatcher_for(function: Callable[..., Any]) -> Any:
    import numba
    from numba.extending import register_jitable

    from search.jit.cache import KernelCache

    while _unregistered:
        register_jitable(forceinline=True, **OPTIONS)(_unregistered.pop())
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher
