"""`cluster.json`, which marks a data directory as a cluster's and says where its shards are."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from search.common.data_dir import LAYOUT_FILE
from search.common.versioned_json import read_versioned, write_versioned

FORMAT_VERSION = 1


def is_cluster(data: Path) -> bool:
    return (data / LAYOUT_FILE).exists()


@dataclass(frozen=True)
class ClusterLayout:
    name: str  # unique; a node keeps this cluster's shards in a folder of that name
    ray: str | None  # the address of the Ray cluster, or None if the shards are inside the data directory
    folders: list[str]  # of each shard: relative to the data directory, or absolute on the shard's node

    @classmethod
    def load(cls, data: Path) -> Self:
        remedy = "restore it, since it says where the shards are"
        return read_versioned(data / LAYOUT_FILE, FORMAT_VERSION, cls._from_json, remedy)

    @classmethod
    def _from_json(cls, stored: Any) -> Self:
        name, ray, folders = stored["name"], stored["ray"], stored["folders"]
        if not (str.isalnum(name) and isinstance(folders, list) and folders):
            raise ValueError(stored)
        return cls(name, ray and str(ray), list(map(str, folders)))

    def save(self, data: Path) -> None:
        write_versioned(data / LAYOUT_FILE, FORMAT_VERSION, asdict(self))

    def folders_here(self, data: Path) -> list[Path | None]:
        """Each shard's folder on this machine, or None if it can be reached only through Ray."""
        return [data / each if self.ray is None or (data / each).is_dir() else None for each in self.folders]
