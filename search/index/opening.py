"""Opens an index for reading, after migrating it if it has an older format."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from search.errors import TseError
from search.index.commit import OlderIndexError, SegmentCommit, open_commit
from search.index.manifest import Manifest, read_manifest


def open_index(directory: Path, known: Iterable[SegmentCommit] = ()) -> tuple[Manifest, list[SegmentCommit]]:
    """As `open_commit`. An older index that cannot be changed is converted in a temporary folder."""
    with suppress(OlderIndexError):
        return open_commit(directory, known)
    from search.index.migrations import convert_temporarily
    from search.index.writer import IndexWriter

    with suppress(OSError, TseError):  # read-only, full, or locked by an older release
        IndexWriter(directory).close()
    with suppress(OlderIndexError):
        return open_commit(directory)
    manifest = read_manifest(directory)
    try:
        return manifest, [
            convert_temporarily(directory, manifest.version, entry) for entry in manifest.segments
        ]
    except OSError as error:
        raise TseError(
            f"the index in {directory} has an older format, and cannot be converted there or in a temporary"
            f" folder ({error.strerror}); make room, or search it once as a user who can write to it"
        ) from error
