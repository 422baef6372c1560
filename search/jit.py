"""Kernels: plain Python over flat buffers, which numba compiles and caches on first use.

A kernel allocates nothing and, once compiled, checks no bounds. Loading numba takes longer than a small
search does, so a short-lived process may ask for small jobs to be interpreted from the same source.
"""

import sys
import threading
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

from search.terminal import say

P = ParamSpec("P")
R = TypeVar("R")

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

    _announce_compiling()
    _define_prefetch()
    while _unregistered:
        register_jitable(forceinline=True, **_OPTIONS)(_unregistered.pop())
    # Numba's cache notices a change only in the kernel's own file, so the name vouches for the others.
    twin = FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__name__}_{_source_stamp():08x}_{numba.config.BOUNDSCHECK or 0}"
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(twin)
    except RuntimeError:  # no folder to cache in
        return numba.njit(nogil=True, **_OPTIONS)(twin)


@cache
def _source_stamp() -> int:
    """A checksum of every file that holds routines or the constants that kernels use."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return zlib.crc32(b"".join(text for text in sources if b"routine" in text or b": Final" in text))


@cache
def _define_prefetch() -> None:
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils
    from numba.extending import lower_builtin, type_callable

    type_callable(prefetch)(lambda _: lambda array, index: types.none)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        options = [cgutils.int32_t(number) for number in (1, 3, 1)]  # to write, keep close, data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(option.type for option in options)])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options]
        )
        return context.get_dummy_value()

    lower_builtin(prefetch, types.Buffer, types.Integer)(emit)


@cache
def _announce_compiling() -> None:
    from numba.core import event

    class Announcement(event.Listener):  # type: ignore[misc]
        pending = sys.stderr is not None and sys.stderr.isatty()

        def on_start(self, _: object) -> None:
            if self.pending:
                self.pending = False
                say("Compiling the search kernels for this machine. This happens once.")

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Announcement())
