"""The vectors that one model gives some pages, quantised, and the file that holds them.

A page is cut into chunks, and its own vector is the mean of theirs. A page has three codes:

    signs     one bit for each dimension of its vector, for a quick search of all pages by Hamming distance
    levels    four bits for each dimension, for the cosine
    chunks    one bit for each dimension of each chunk, for the cosine of its best part
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from xxhash import xxh3_64_intdigest

from search.analysis.tokens import utf8
from search.embedding.model import Model, chunks_of, normalised
from search.index.arrayfile import Array, are_offsets, damaged, offsets_from, read_arrays, write_arrays

_TYPES = {"model": "B", "digests": "Q", "signs": "Q", "levels": "B", "chunk_starts": "i", "chunks": "B"}
_ZERO_LEVEL = 8
_MAX_LEVEL = 7
_LEVELS_PER_DEVIATION = 2.7  # the step that loses least of a normal distribution
_SIGN_COSINE = (2 / np.pi) ** 0.5  # of a vector and its own signs
_SIGNS_OF_BYTE = np.unpackbits(np.arange(256, dtype="B")[:, None], axis=1).astype("f") * 2 - 1


class PageContent(NamedTuple):
    url: bytes
    title: bytes
    body: bytes  # as in StoredFields


@dataclass(frozen=True, eq=False)
class Vectors:
    """One row for each page. A page without chunks has no vector."""

    model: str
    digests: Array  # of each page's URL, title and text
    signs: Array  # row N has word N of every page, which numpy scans fastest
    levels: Array  # the first half of the dimensions in the low bits, and the second in the high bits
    chunk_starts: Array
    chunks: Array

    @classmethod
    def embed(cls, model: Model, pages: Sequence[PageContent], wanted: Iterable[bool]) -> Self:
        """Embed the wanted pages. The others get a row too."""
        cut = [
            chunks_of(page.title, page.body) if is_wanted else []
            for page, is_wanted in zip(pages, wanted, strict=True)
        ]
        vectors, starts = padded(model.embed_chunks([*chain(*cut)])), offsets_from([*map(len, cut)])
        means = normalised(np.array([part.sum(axis=0) for part in np.split(vectors, starts[1:-1])]))
        half, scale = means.shape[1] // 2, _LEVELS_PER_DEVIATION * means.shape[1] ** 0.5
        levels = (np.rint(means * scale).clip(-_MAX_LEVEL, _MAX_LEVEL) + _ZERO_LEVEL).astype("B")
        return cls(
            model.name,
            np.array([xxh3_64_intdigest(b"\0".join(page)) for page in pages], "Q"),
            np.packbits(means > 0, axis=1).view("Q").T,
            levels[:, :half] | levels[:, half:] << 4,
            starts,
            np.packbits(vectors > 0, axis=1),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            parts[0].model,
            np.concatenate([part.digests for part in parts]),
            np.hstack([part.signs for part in parts]),
            np.vstack([part.levels for part in parts]),
            offsets_from(np.concatenate([np.diff(part.chunk_starts) for part in parts])),
            np.vstack([part.chunks for part in parts]),
        )

    @classmethod
    def read(cls, path: Path, copy: bool = False) -> Self:
        model, digests, signs, levels, starts, chunks = read_arrays(path, _TYPES, copy).values()
        count = len(digests)
        words = len(signs) // max(count, 1)
        if not (
            words
            and (len(signs), len(levels), len(chunks) % (8 * words)) == (words * count, 32 * words * count, 0)
            and are_offsets(starts, count, len(chunks) // (8 * words))
        ):
            raise damaged(path, "is inconsistent")
        signs, levels, chunks = (
            signs.reshape(words, -1),
            levels.reshape(count, -1),
            chunks.reshape(-1, 8 * words),
        )
        return cls(model.tobytes().decode(errors="replace"), digests, signs, levels, starts, chunks)

    def write(self, path: Path) -> None:
        write_arrays(
            path,
            {name: getattr(self, name) for name in _TYPES} | {"model": np.frombuffer(utf8(self.model), "B")},
        )

    @property
    def dimensions(self) -> int:
        return 64 * len(self.signs)

    @cached_property
    def _digest_order(self) -> Array:
        return np.argsort(self.digests)

    def rows_with(self, digests: Array) -> Array:
        """The row of each digest, or -1."""
        rows = self._digest_order[np.searchsorted(self.digests, digests, "right", self._digest_order) - 1]
        return np.where(self.digests[rows] == digests, rows, -1)

    def select(self, rows: Array) -> Self:
        chunks, starts = self._chunks_of(rows)
        return type(self)(
            self.model, self.digests[rows], self.signs[:, rows], self.levels[rows], starts, chunks
        )

    def distances(self, query: Array) -> Array:
        """For each page, in how many dimensions its sign differs from the query's."""
        distances = np.zeros(len(self.digests), "H")
        for word, of_pages in zip(np.packbits(query > 0).view("Q"), self.signs, strict=True):
            distances += np.bitwise_count(of_pages ^ word)
        return distances

    def compare(self, query: Array, rows: Array) -> tuple[Array, Array]:
        """For pages that have vectors: the query's cosine with each one's nearest chunk, and the vectors."""
        levels = self.levels[rows]
        pages = normalised(np.hstack([levels & 15, levels >> 4]).astype("f") - _ZERO_LEVEL)
        chunks, starts = self._chunks_of(rows)
        products = query.reshape(-1, 8) @ _SIGNS_OF_BYTE.T  # for each byte of a code, and each of its values
        sums = np.einsum("ij->i", products.take(chunks + np.arange(0, products.size, 256)))
        cosines = np.maximum.reduceat(sums, starts[:-1]) / (_SIGN_COSINE * len(query) ** 0.5)
        return np.where(np.diff(starts) > 1, cosines, np.vecdot(pages, query)), pages  # levels are finer

    def _chunks_of(self, rows: Array) -> tuple[Array, Array]:
        """The codes of these pages' chunks, and where each page starts among them."""
        firsts = self.chunk_starts[rows]
        counts = self.chunk_starts[rows + 1] - firsts
        starts = offsets_from(counts)
        return self.chunks.take(np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(counts), axis=0), starts


def padded(vectors: Array) -> Array:
    """Add dimensions of zero, so that the signs fill whole 64-bit words."""
    missing = -vectors.shape[-1] % 64
    return np.pad(vectors, [(0, 0)] * (vectors.ndim - 1) + [(0, missing)]) if missing else vectors
