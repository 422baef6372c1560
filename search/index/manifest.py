"""The manifest of a commit: the segments of the index, and which of their pages are deleted.

Whoosh's table of contents is a pickle, which can run code when loaded. So TSE reads only a JSON copy of the
same facts, which Whoosh ignores. The layout is the same in every format, so a migration can start from it:

    Whoosh's table of contents | JSON | JSON's length (u64) | XXH3 of all that (u64) | "TSE" | format (u8)
"""

import json
import os
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_64_intdigest

from search.common.files import identity
from search.errors import DamagedIndexError, MissingIndexError, NewerIndexError
from search.index.arrayfile import damaged

FORMAT = 2
INDEX_NAME = "MAIN"

_MAGIC = b"TSE"
_NUMBER = struct.Struct("<Q")
_TOC_NAME = re.compile(rf"_{INDEX_NAME}_([0-9]+)\.toc")
_FILE_NAME = re.compile(rf"{INDEX_NAME}_[0-9a-z.]+")


@dataclass(frozen=True)
class SegmentEntry:
    name: str
    links: str  # the name of its links file
    deleted: tuple[int, ...] = ()  # sorted


@dataclass(frozen=True)
class Manifest:
    toc_name: str
    checkpoint: str
    segments: tuple[SegmentEntry, ...]
    version: int = FORMAT


def toc_path(directory: Path, generation: int) -> Path:
    return directory / f"_{INDEX_NAME}_{generation}.toc"


def generations(directory: Path) -> list[int]:
    names = os.listdir(directory) if directory.is_dir() else []  # noqa: PTH208 (a path for each is slow)
    return sorted(int(found[1]) for found in map(_TOC_NAME.fullmatch, names) if found)


def next_toc(directory: Path) -> tuple[int, Path]:
    generation = max(generations(directory), default=-1) + 1
    return generation, toc_path(directory, generation)


def latest_toc(directory: Path) -> Path | None:
    """The table of contents that was written last. An index copied over another may have a lower number."""
    paths = [toc_path(directory, generation) for generation in reversed(generations(directory))]
    if len(paths) > 1:
        paths.sort(key=lambda path: (identity(path) or (0, 0))[1], reverse=True)
    return paths[0] if paths else None


def with_manifest(toc: bytes, manifest: Manifest) -> bytes:
    facts = json.dumps({"checkpoint": manifest.checkpoint, "segments": list(map(vars, manifest.segments))})
    content = toc + facts.encode() + _NUMBER.pack(len(facts))
    return content + _NUMBER.pack(xxh3_64_intdigest(content)) + _MAGIC + bytes([FORMAT])


def read_manifest(directory: Path) -> Manifest:
    """Read the latest commit. Raises FileNotFoundError if a newer one replaces it meanwhile."""
    if not (path := latest_toc(directory)):
        raise MissingIndexError(f"no index in {directory}; make one with `tse crawl URL` or `tse index`")
    content = path.read_bytes()
    if len(content) < 20 or content[-4:-1] != _MAGIC:
        raise DamagedIndexError(
            f"the index is damaged, or another program wrote to it ({path}); rebuild it with `tse index`"
        )
    if content[-1] > FORMAT:
        raise NewerIndexError(
            f"the index in {directory} has the newer format {content[-1]}, "
            f"and this release reads format {FORMAT}; upgrade TSE"
        )
    if not content[-1] or xxh3_64_intdigest(content[:-12]) != _NUMBER.unpack(content[-12:-4])[0]:
        raise damaged(path, "fails its checksum")
    try:
        facts = json.loads(content[-20 - _NUMBER.unpack(content[-20:-12])[0] : -20])
        entries = tuple(map(_entry, facts["segments"]))
        return Manifest(path.name, str(facts["checkpoint"]), entries, content[-1])
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise damaged(path, "is inconsistent") from error


def _entry(facts: dict[str, str]) -> SegmentEntry:
    if not (_FILE_NAME.fullmatch(facts["name"]) and _FILE_NAME.fullmatch(facts["links"])):
        raise ValueError("a file outside the index")
    return SegmentEntry(facts["name"], facts["links"], tuple(sorted(set(map(int, facts["deleted"])))))
