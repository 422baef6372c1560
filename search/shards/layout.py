"""`cluster.json`, which makes a data directory that of a cluster and says where its shards are."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from search.errors import NewerIndexError, TseError
from search.files import replace_durably

FORMAT_VERSION = 1
LAYOUT_FILE = "cluster.json"


def is_cluster(data: Path) -> bool:
    return (data / LAYOUT_FILE).exists()


@dataclass(frozen=True)
class Layout:
    name: str  # unique; a node keeps this cluster's shards in a folder of that name
    ray: str | None  # the address of the Ray cluster, or None if the shards are inside the data directory
    folders: list[str]  # of each shard: relative to the data directory, or absolute on the shard's node

    @classmethod
    def load(cls, data: Path) -> Self:
        path = data / LAYOUT_FILE
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > FORMAT_VERSION:
                raise NewerIndexError(f"{path} was written by a later release of TSE; upgrade to read it")
            name, ray, folders = stored["name"], stored["ray"], stored["folders"]
            if not (str.isalnum(name) and isinstance(folders, list) and folders):
                raise ValueError(stored)
            return cls(name, ray and str(ray), list(map(str, folders)))
        except (ValueError, KeyError, TypeError) as error:
            raise TseError(f"{path} is damaged; restore it, since it says where the shards are") from error

    def save(self, data: Path) -> None:
        stored = {"version": FORMAT_VERSION, **asdict(self)}
        replace_durably(data / LAYOUT_FILE, json.dumps(stored, indent=1).encode())

    def folder_here(self, data: Path, number: int) -> Path | None:
        """None if the shard can be reached only through Ray."""
        folder = data / self.folders[number]
        return folder if self.ray is None or folder.is_dir() else None
