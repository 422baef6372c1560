"""Keeps compiled kernels on disk, each under a digest of the code and constants that it reaches.

Numba's own cache goes by the path and time of the kernel's file, so it misses a change in a routine from
another file, and it fails on a damaged entry. An entry here is an XXH3 checksum and then a pickle.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core.compiler import CompileResult
from platformdirs import user_cache_path
from xxhash import xxh3_64_digest, xxh3_128_hexdigest

from search.common.files import replace_durably
from search.common.terminal import say
from search.jit import OPTIONS, lowering

MAX_ENTRIES = 300  # in a folder; the least recently used go first. One release needs about 50.


class KernelCache:
    """The two methods that a numba dispatcher calls on its cache."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context.codegen())
        for folder in _folders():
            with suppress(OSError):
                entry = (folder / name).read_bytes()
                if entry[:8] == xxh3_64_digest(entry[8:]):
                    _save(name, entry, replace=False)
                    return CompileResult._rebuild(context, *pickle.loads(entry[8:]))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        content = numba.core.serialize.dumps(result._reduce())
        _save(self._file_name(signature, result.codegen), xxh3_64_digest(content) + content, replace=True)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        machine = sys.version, numba.__version__, numba.config.BOUNDSCHECK, OPTIONS, codegen.magic_tuple()
        extensions = lowering.__loader__.get_code(lowering.__name__)  # type: ignore[union-attr]
        facts = [machine, *_facts((self._function, signature, extensions), set())]
        return f"{self._function.__name__}.{xxh3_128_hexdigest(repr(facts).encode())}.nbc"


def _facts(value: Any, seen: set[object]) -> Iterator[object]:
    """All that machine code takes from a value: no path, line number, comment or docstring of a routine."""
    if isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__
        if value not in seen:
            seen.add(value)
            yield from _code_facts(value.__code__, value.__globals__, value.__doc__, seen)
            cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
            yield from _facts((value.__defaults__, cells), seen)
    elif isinstance(value, CodeType):
        yield from _code_facts(value, {}, None, seen)
    elif isinstance(value, type):
        yield value.__module__, value.__qualname__, getattr(value, "_fields", ())
    elif isinstance(value, numba.types.Type):
        yield value.name
        yield from _facts(tuple(getattr(value, at, None) for at in ("instance_class", "types", "item")), seen)
    elif isinstance(value, tuple | frozenset):
        yield type(value).__name__, len(value)
        for item in value if isinstance(value, tuple) else sorted(value, key=repr):
            yield from _facts(item, seen)
    else:
        yield value.tobytes() if hasattr(value, "tobytes") else getattr(value, "__name__", value)


def _code_facts(code: CodeType, scope: dict[str, Any], doc: object, seen: set[object]) -> Iterator[object]:
    yield code.co_code, code.co_names, code.co_varnames[: code.co_argcount]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_facts(constant, scope, None, seen)
        else:
            yield from _facts(None if constant is doc else constant, seen)
    used = [scope[name] for name in code.co_names if name in scope]
    modules = [vars(module) for module in used if isinstance(module, ModuleType)]
    used += [module[name] for module in modules for name in code.co_names if name in module]
    yield from _facts(tuple(used), seen)


def _folders() -> list[Path]:
    """The first serves every user of this installation, and the second every installation of this user."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "tse"]
    return [Path(__file__).with_name("__pycache__"), user_cache_path("tse") / "kernels"]


def _save(name: str, entry: bytes, replace: bool) -> None:
    """Put an entry in each folder that can be written, or mark it as used where it is already."""
    for folder in _folders():
        with suppress(OSError):
            if not replace and (folder / name).exists():
                os.utime(folder / name)
                continue
            folder.mkdir(parents=True, exist_ok=True)
            replace_durably(folder / name, entry)
            for unused in sorted(folder.glob("*.nbc"), key=os.path.getmtime)[:-MAX_ENTRIES]:
                unused.unlink()


@cache
def _announce_compiling() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        say("Compiling for this machine, which can take 20 seconds. Later runs reuse the result.")
