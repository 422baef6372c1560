"""Compiles kernels in another process, while this one interprets them.

The compiler process finishes its list even if this one ends first, so the next command finds them cached.
"""

import os
import pickle
import subprocess
import sys
import threading
from array import array
from contextlib import nullcontext, suppress
from functools import cache
from importlib import import_module
from io import BytesIO
from multiprocessing.connection import Connection, Pipe
from typing import Any

import numpy as np

from search.jit import entries
from search.jit.primitives import KernelArgs

KernelName = tuple[str, str]  # its module, and its name there

_NICENESS = 5


class Compiler:
    def __init__(self) -> None:
        self._requested: set[KernelName] = set()
        self._pending: set[KernelName] = set()
        self._lock = threading.Lock()
        (their_input, self._requests), (replies, their_output) = Pipe(duplex=False), Pipe(duplex=False)
        with their_input, their_output:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                stdin=their_input.fileno(),
                stdout=their_output.fileno(),
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,
            )
        threading.Thread(target=self._receive, args=(replies, process), daemon=True).start()

    def is_compiling(self, name: KernelName, arguments: tuple[object, ...]) -> bool:
        """The first call for a kernel has it compiled for arguments of these types."""
        with self._lock, suppress(OSError):  # the process has ended
            if name not in self._requested:
                self._requested.add(name)
                _TypePickler(request := BytesIO()).dump((name, arguments))
                self._requests.send_bytes(request.getvalue())
                self._pending.add(name)
        return name in self._pending

    def _receive(self, replies: Connection, process: "subprocess.Popen[bytes]") -> None:
        with suppress(EOFError, OSError):
            while True:
                name, compiled = replies.recv()
                entries.in_memory.update(compiled)
                with self._lock:
                    self._pending.discard(name)
        process.wait()
        with self._lock:
            self._pending.clear()


@cache
def compiler_of(pid: int) -> Compiler:
    """One for each process, since a fork does not inherit the thread that receives."""
    return Compiler()


class _TypePickler(pickle.Pickler):
    """Writes each buffer as a tiny one of the same type."""

    def persistent_id(self, value: Any) -> object:
        if isinstance(value, np.ndarray | memoryview):
            values = np.asarray(value)
            return isinstance(value, memoryview), values.dtype, values.ndim, values.flags.writeable
        if type(value) in (bytes, bytearray) and len(value) > 8:  # a numpy scalar is pickled as 8 bytes
            return (type(value)(),)
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, KernelArgs):
            return KernelArgs, (value[:1],)
        return (array, (value.typecode,)) if isinstance(value, array) else NotImplemented


class _TypeUnpickler(pickle.Unpickler):
    def persistent_load(self, pid: Any) -> object:
        if len(pid) == 1:
            return pid[0]
        is_view, dtype, dimensions, is_writable = pid
        values = np.zeros((1,) * dimensions, dtype)
        values.flags.writeable = is_writable
        return values.data if is_view else values


def serve() -> None:
    """The compiler process. Those of several commands take turns, so that each kernel is compiled once."""
    from filelock import FileLock

    os.nice(_NICENESS)
    requests, replies, folders = Connection(0), Connection(1), entries.writable_folders()
    with suppress(EOFError):
        while True:
            (module, name), arguments = _TypeUnpickler(BytesIO(requests.recv_bytes())).load()
            with FileLock(folders[-1] / "compiler.lock") if folders else nullcontext():
                getattr(import_module(module), name).compile_for(arguments)
            try:
                replies.send(((module, name), entries.in_memory))
            except BrokenPipeError:
                if not folders:
                    return
            entries.in_memory.clear()
