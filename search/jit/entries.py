"""The files of the kernel cache. Each is an XXH3 checksum and then a compiled kernel.

A file's name is the kernel's name, a digest of its code, and a digest of its argument types and the
processor. The first two can be known without loading numba.
"""

import os
import platform
import sys
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.metadata import version
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from xxhash import xxh3_64_digest

from search.common.files import replace_durably
from search.jit.digest import digest_of
from search.jit.primitives import OPTIONS

MAX_ENTRIES = 300  # in a folder; the least recently used go first. One release needs about 50.

in_memory: dict[str, bytes] = {}  # by file name. They serve where no folder can be written.

_LOWERING = SourceFileLoader("lowering", str(Path(__file__).with_name("lowering.py"))).get_code("lowering")
_TOOLS = repr((sys.version, platform.machine(), version("numba"), OPTIONS))


@cache
def name_prefix(function: Any) -> str:
    return f"{function.__name__}.{digest_of(_TOOLS, function, _LOWERING)}."


def has_any(function: Any) -> bool:
    """Whether the kernel was compiled before, for whatever types."""
    prefix = name_prefix(function)
    return any(name.startswith(prefix) for folder in _folders() for name in _names_in(folder))


def load(name: str) -> bytes | None:
    for folder in _folders():
        with suppress(OSError):
            entry = (folder / name).read_bytes()
            if entry[:8] == xxh3_64_digest(entry[8:]):
                save(name, entry[8:], replace=False)
                break
    return in_memory.get(name)


def save(name: str, content: bytes, replace: bool = True) -> None:
    """Put an entry in each folder that can be written, or mark it as used where it is already."""
    in_memory[name] = content
    for folder in writable_folders():
        with suppress(OSError):
            if not replace and (folder / name).exists():
                os.utime(folder / name)
                continue
            replace_durably(folder / name, xxh3_64_digest(content) + content)
            for unused in sorted(folder.glob("*.nbc"), key=os.path.getmtime)[:-MAX_ENTRIES]:
                unused.unlink()


def writable_folders() -> list[Path]:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
    return [folder for folder in _folders() if os.access(folder, os.W_OK)]


def _folders() -> list[Path]:
    """The first serves every user of this installation, and the second every installation of this user."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "tse"]
    return [Path(__file__).with_name("__pycache__"), user_cache_path("tse") / "kernels"]


def _names_in(folder: Path) -> list[str]:
    try:
        return [entry.name for entry in os.scandir(folder) if entry.stat().st_size]
    except OSError:
        return []
