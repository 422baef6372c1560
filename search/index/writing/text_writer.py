"""Writes the text file of a segment."""

import tempfile
from array import array
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from zstandard import ZstdCompressionDict, ZstdCompressor, ZstdError, train_dictionary

from search.common.files import read_at, synced_file
from search.index.arrayfile import Array, offsets_from

_LEVEL = 3
_MAX_DICTIONARY_BYTES = 64 << 10
_MIN_DICTIONARY_BYTES = 1 << 10
_BYTES_PER_DICTIONARY_BYTE = 50
_SAMPLE_BYTES = 1_500_000


class TextWriter:
    """Frames wait in a temporary file, so that the dictionary can be trained on a sample of them all.

    A dictionary holds passages of its pages. So it is never reused, and a merge leaves no deleted text.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._waiting = tempfile.TemporaryFile(dir=path.parent, buffering=1 << 18)  # noqa: SIM115
        self._sizes = array("q")
        self._first_frames = array("i", [0])

    def add(self, frames: Iterable[bytes]) -> None:
        """Add the frames of one page."""
        self._sizes.extend(map(self._waiting.write, frames))
        self._first_frames.append(len(self._sizes))

    def finish(self) -> dict[str, Array]:
        """Write the file, and return the columns that describe it."""
        self._waiting.seek(0)
        dictionary = self._train()
        compress = ZstdCompressor(_LEVEL, dictionary, write_checksum=True, write_dict_id=False).compress
        with synced_file(self._path) as file:
            sizes = [file.write(compress(self._waiting.read(size))) for size in self._sizes]
        return {
            "first_frames": np.array(self._first_frames),
            "frame_starts": offsets_from(sizes, "q"),
            "dictionary": np.frombuffer(dictionary.as_bytes(), "B"),
        }

    def close(self) -> None:
        self._waiting.close()

    def _train(self) -> ZstdCompressionDict:
        starts = offsets_from(self._sizes, "q").tolist()
        size = min(starts[-1] // _BYTES_PER_DICTIONARY_BYTE, _MAX_DICTIONARY_BYTES)
        if size >= _MIN_DICTIONARY_BYTES:
            chosen = range(0, len(self._sizes), starts[-1] // _SAMPLE_BYTES + 1)
            sample: list = [read_at(self._waiting, starts[at], self._sizes[at]) for at in chosen]  # type: ignore[type-arg]
            with suppress(ZstdError):  # the text is too uniform to learn from
                return train_dictionary(size, sample, k=200, d=6, f=18, split_point=1, accel=2, level=_LEVEL)
        return ZstdCompressionDict(b"")
