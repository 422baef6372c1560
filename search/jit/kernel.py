"""Runs a kernel: compiled, or interpreted when that answers sooner."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic

from search.jit.primitives import OPTIONS, P, R, unregistered_routines

_MAX_STEPS_WHILE_COMPILING = 4_000_000  # a larger job is done sooner if it waits for the compiler

_waits = ContextVar("waits", default=os.environ.get("TSE_WAIT_FOR_COMPILER", "0") not in ("", "0"))
_compiling = threading.RLock()
_steps_to_interpret = 0


def interpret_up_to(steps: int) -> None:
    """Interpret kernels until they have done this much work in all, and compile them after that."""
    global _steps_to_interpret
    _steps_to_interpret = steps


def _spend(steps: int) -> bool:
    """Whether a job still fits into the work that is to be interpreted."""
    global _steps_to_interpret
    _steps_to_interpret -= steps
    return _steps_to_interpret > 0


@contextmanager
def waiting_for_compiler() -> Iterator[None]:
    """Compile the kernels that this block runs at once, and in this process."""
    token = _waits.set(True)
    try:
        yield
    finally:
        _waits.reset(token)


class Kernel(Generic[P, R]):
    """A function that Python calls to do a whole job."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        self._dispatcher: Any = None
        self._entry_point: Callable[P, R] | None = None
        self._is_requested = False  # from the background compiler

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run a job on numpy arrays of whatever types. Their total length stands for its steps."""
        if _steps_to_interpret > 0 or self._dispatcher is None:
            from search.jit.interpreter import interpret, length_of

            steps = length_of(args)
            if _spend(steps) or self._is_being_compiled(steps, args):
                return interpret(self._function, args)
        result: R = self._load()(*args)
        return result

    def sized(self, steps: int | Callable[[], int]) -> Callable[P, R]:
        """Choose the interpreted or the compiled form for a job of this many steps (interpreted µs).

        The compiled form skips numba's type dispatch, so every call must pass the same types.
        """
        if _steps_to_interpret > 0 and _spend(steps() if callable(steps) else steps):
            return self._function
        return self._entry_point or partial(self._bind, steps)

    def compile_for(self, arguments: tuple[object, ...]) -> Callable[P, R]:
        dispatcher = self._load()
        entry_point: Callable[P, R] = dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments)))
        return entry_point

    def _bind(self, steps: int | Callable[[], int], *args: P.args, **kwargs: P.kwargs) -> R:
        if self._is_being_compiled(steps() if callable(steps) else steps, args):
            return self._function(*args, **kwargs)
        self._entry_point = self.compile_for(args)
        return self._entry_point(*args, **kwargs)

    def _is_being_compiled(self, steps: int, arguments: tuple[object, ...]) -> bool:
        """Whether to interpret this job, while another process compiles a kernel that is not cached."""
        if steps > _MAX_STEPS_WHILE_COMPILING or self._dispatcher or _waits.get() or os.name != "posix":
            return False
        from search.jit.entries import has_any

        if not self._is_requested and has_any(self._function):
            return False
        from search.jit.background import compiler_of

        self._is_requested = True
        name = self._function.__module__, self._function.__name__
        return compiler_of(os.getpid()).is_compiling(name, arguments)

    def _load(self) -> Any:
        if self._dispatcher is None:
            with _compiling:
                self._dispatcher = self._dispatcher or _dispatcher_for(self._function)
        return self._dispatcher


def _dispatcher_for(function: Callable[..., Any]) -> Any:
    import numba
    from numba.extending import register_jitable

    from search.jit.cache import KernelCache

    while unregistered_routines:
        register_jitable(forceinline=True, **OPTIONS)(unregistered_routines.pop())
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher
