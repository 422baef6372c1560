"""Small JSON files that carry the version of their format."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from search.common.files import replace_durably
from search.errors import NewerIndexError, TseError

T = TypeVar("T")


def write_versioned(path: Path, version: int, fields: Mapping[str, object]) -> None:
    replace_durably(path, json.dumps({"version": version, **fields}, indent=1).encode())


def read_versioned(path: Path, version: int, interpret: Callable[[Any], T], remedy: str) -> T:
    """Read a file. It counts as damaged if `interpret` raises ValueError, KeyError or TypeError."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > version:
            raise NewerIndexError(f"{path} was written by a later release of TSE; upgrade to read it")
        return interpret(stored)
    except (ValueError, KeyError, TypeError) as error:
        raise TseError(f"{path} is damaged; {remedy}") from error
