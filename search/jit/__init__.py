"""Kernels: plain Python over flat buffers, which numba compiles and caches on first use.

A kernel allocates nothing and, once compiled, checks no bounds. Loading numba takes longer than a small
search does, so a short-lived process may ask for small jobs to be interpreted from the same source.
"""

import sys
import threading
import zlib
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate, chain
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

from search.common.terminal import say

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

# Flat numbers of any kind: a memoryview, bytes, an array.array or, in kernels that are never
# interpreted, a numpy array (whose scalars would wrap around where numba widens them).
Buffer = Any

_OPTIONS = {"_nrt": False, "error_model": "numpy"}  # no reference counts, no checks for division by zero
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
    """Of a word of 32 bits."""
    return word.bit_count()


def forward(buffers: T) -> T:
    """A tuple of buffers, with the promise that no index into them is negative. That is quicker."""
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
        """The quickest way to do a job of about this many steps, each a microsecond if interpreted.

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

    import search.jit.lowering  # noqa: F401

    _announce_compiling()
    while _unregistered:
        register_jitable(forceinline=True, **_OPTIONS)(_unregistered.pop())
    # Numba's cache notices a change only in the kernel's own file, so the name vouches for the others.
    twin = FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__name__}_{_source_stamp():08x}_{numba.config.BOUNDSCHECK or 0}"
    try:
        dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(twin)
    except RuntimeError:  # no folder to cache in
        return numba.njit(nogil=True, **_OPTIONS)(twin)
    # Loading would first import all that numba needs to compile, which takes 0.13 s and 30 MB.
    dispatcher._cache.load_overload = dispatcher._cache._load_overload
    return dispatcher


@cache
def _source_stamp() -> int:
    """A checksum of each file in `search` with routines, or constants or extensions that kernels use."""
    words = (b"routine", b": Final", b"numba")
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return zlib.crc32(b"".join(text for text in sources if any(word in text for word in words)))


@cache
def _announce_compiling() -> None:
    from numba.core import event

    class Announcement(event.Listener):  # type: ignore[misc]
        pending = sys.stderr is not None and sys.stderr.isatty()

        def on_start(self, _: object) -> None:
            if self.pending:
                self.pending = False
                say("Compiling for this machine, which can take 20 seconds. Later runs reuse the result.")

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Announcement())
