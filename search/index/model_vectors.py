"""The files of a sentence model's vectors, `MODEL_ID.vectors`.

A row belongs to the page that has its digest, and to no segment. So it outlasts merges and rebuilds, and a
page is embedded again only if it changes. Each file appears whole, and never changes.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from search.errors import DamagedIndexError
from search.index.vectors import Vectors

PREFIX = "MODEL_"


def model_file_names(directory: Path) -> list[str]:
    names = os.listdir(directory) if directory.is_dir() else []  # noqa: PTH208 (a path for each is slow)
    return sorted(name for name in names if name.startswith(PREFIX))


def open_model_vectors(
    directory: Path, known: Mapping[str, Vectors], copy: bool = False
) -> dict[str, Vectors]:
    """The files by name. A damaged one is left out: its pages are still found, and are embedded again."""
    opened = {}
    for name in (names := model_file_names(directory)):
        try:
            opened[name] = known.get(name) or Vectors.read(directory / name, copy)
        except DamagedIndexError:
            continue
        except FileNotFoundError:  # it was merged into a new file meanwhile
            if model_file_names(directory) != names:
                return open_model_vectors(directory, {**known, **opened}, copy)
    return opened
