"""The `fields` parameter of Google's APIs, as in `items(title,link),queries/nextPage`."""

import re
from collections.abc import Collection
from typing import Any

from search.errors import UsageError

Path = tuple[str, ...]

MAX_LENGTH = 1000  # characters
_STEP = re.compile(r"([\w*]+(?:/[\w*]+)*)(?:(\()|(\)*)(?:,(?!$)|$))")


def parse_fields(text: str, top_level: Collection[str]) -> list[Path]:
    """The path of each selected field."""
    compact, at = "".join(text.split()), 0
    paths: list[Path] = []
    parents: list[Path] = [()]
    while len(compact) <= MAX_LENGTH and parents and (step := _STEP.match(compact, at)):
        path, at = (*parents[-1], *step[1].split("/")), step.end()
        if path[0] != "*" and path[0] not in top_level:
            raise UsageError(f"Invalid field selection {path[0]} in fields")
        if step[2]:
            parents.append(path)
        else:
            paths.append(path)
            parents = parents[: max(len(parents) - len(step[3]), 0)]
    if at < len(compact) or len(parents) != 1 or not paths:
        raise UsageError("Invalid field selection: write fields as in items(title,link),queries/nextPage")
    return paths


def select(value: Any, paths: list[Path]) -> Any:
    if () in paths:
        return value
    if isinstance(value, list):
        return [select(each, paths) for each in value]
    selected = {}
    for name, inner in value.items() if isinstance(value, dict) else ():
        rests = [path[1:] for path in paths if path[0] in (name, "*")]
        if rests and (part := select(inner, rests)) != {}:
            selected[name] = part
    return selected
