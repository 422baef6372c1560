"""Makes numba keep compiled kernels in entries.py's files.

Numba's own cache goes by the path and time of the kernel's file, so it misses a change in a routine from
another file, and it fails on a damaged entry.
"""

import pickle
import sys
from functools import cache
from typing import Any

import numba
from numba.core.compiler import CompileResult

from search.common.terminal import say
from search.jit import entries, lowering  # noqa: F401 - importing `lowering` extends numba
from search.jit.digest import digest_of


class KernelCache:
    """The two methods that a numba dispatcher calls on its cache."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        if content := entries.load(self._file_name(signature, context.codegen())):
            return CompileResult._rebuild(context, *pickle.loads(content))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        content = numba.core.serialize.dumps(result._reduce())
        entries.save(self._file_name(signature, result.codegen), content)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        types = digest_of(signature, numba.config.BOUNDSCHECK, codegen.magic_tuple())
        return f"{entries.name_prefix(self._function)}{types}.nbc"


@cache
def _announce_compiling() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        say("Compiling for this machine, which can take some seconds. Later runs reuse the result.")
