"""The default model: WordLlama's static token vectors, which know only English.

Two data files are read from the `wordllama` package. It is never imported, so nothing can download.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.util import find_spec
from itertools import pairwise
from math import sqrt
from pathlib import Path
from typing import Final

import numpy as np

from search.analysis.tokens import utf8
from search.embedding.model import Matrix, normalised
from search.embedding.subwords import Subwords, encode
from search.errors import TseError
from search.jit import Buffer, Kernel, routine

NAME = "wordllama"
LANGUAGES = ("en", "")  # of the pages that it embeds
DIMENSIONS: Final = 256

_BYTE_SCALE = 24  # brings nearly all weights within a signed byte
_COUNT_SCALE: Final = 4  # keeps two bits of the fraction of a square root
_FEW_TOKENS = 10_000  # numpy sums so many in less time than it takes to prepare the kernel's weights


class StaticModel:
    """A text's vector is the sum of its tokens' vectors, each times the square root of its count."""

    name = NAME

    def __init__(self) -> None:
        if not (package := find_spec("wordllama")) or not package.origin:
            raise TseError("the package wordllama is missing; install TSE again")
        folder = Path(package.origin).parent
        self._vocabulary = Subwords.read(
            (folder / "tokenizers/l2_supercat_tokenizer_config.json").read_bytes()
        )
        stored = np.memmap(folder / "weights/l2_supercat_256.safetensors", mode="r").view(np.ndarray)
        header = 8 + int.from_bytes(stored[:8].tobytes(), "little")
        self._weights = stored[header:].view("<f2").reshape(-1, DIMENSIONS)

    def embed_query(self, query: str) -> Matrix:
        vector: Matrix = self.embed_chunks([utf8(query)])[0]
        return vector

    def embed_chunks(self, chunks: Sequence[bytes]) -> Matrix:
        tokens, ends = encode(self._vocabulary, chunks)
        sums = np.zeros((len(chunks), DIMENSIONS), "h" if len(tokens) > _FEW_TOKENS else "f")
        if len(tokens) > _FEW_TOKENS:  # 16 bits hold the sum of a chunk many times over
            _sum_tokens(
                tokens, ends, self._all_byte_weights, np.zeros(len(self._weights), "H"), sums.reshape(-1)
            )
        else:
            for row, (start, end) in enumerate(pairwise([0, *ends])):
                counts = Counter(tokens[start:end])
                factors = [round(_COUNT_SCALE * count**0.5) for count in counts.values()]
                sums[row] = np.array(factors, "f") @ self._byte_weights([*counts])
        return normalised(sums.astype("f"))

    def _byte_weights(self, ids: Buffer) -> Matrix:
        """Some tokens' weights, rounded to fit in bytes, since summing is bound by the speed of memory."""
        rounded: Matrix = np.rint(self._weights[ids].astype("f") * _BYTE_SCALE).clip(-127, 127)
        return rounded

    @cached_property
    def _all_byte_weights(self) -> Matrix:
        weights = np.zeros(self._weights.shape, "b")
        for ids in np.array_split(np.sort(self._vocabulary.ids), 64):
            weights[ids] = self._byte_weights(ids)
        return weights.reshape(-1)


@cache
def static_model() -> StaticModel:
    return StaticModel()


def similarities(query: str, texts: Sequence[str]) -> list[float]:
    """The cosine of a query with each short text: about 0 if it is unrelated, and 0.3 or more if related."""
    vectors = static_model().embed_chunks([utf8(text) for text in (query, *texts)])
    return [*map(float, vectors[1:] @ vectors[0])]


@Kernel
def _sum_tokens(tokens: Buffer, ends: Buffer, weights: Buffer, counts: Buffer, sums: Buffer) -> None:
    """Overwrites `tokens`. Four rows are added at once, which saves most loads and stores of the sum."""
    start = 0
    for chunk in range(len(ends)):
        end = start
        for token in tokens[start : ends[chunk]]:
            tokens[end] = token
            end += counts[token] == 0
            counts[token] += 1
        total = sums[chunk * DIMENSIONS :]
        for at in range(start, end, 4):
            a, row_a = _take(tokens[at], counts, weights)
            b, row_b = _take(tokens[min(at + 1, end - 1)], counts, weights)
            c, row_c = _take(tokens[min(at + 2, end - 1)], counts, weights)
            d, row_d = _take(tokens[min(at + 3, end - 1)], counts, weights)
            for i in range(DIMENSIONS):
                total[i] += a * row_a[i] + b * row_b[i] + c * row_c[i] + d * row_d[i]
        start = ends[chunk]


@routine
def _take(token: int, counts: Buffer, weights: Buffer) -> tuple[Buffer, Buffer]:
    """A token's factor and weights. Its count is cleared, so taking it again adds nothing."""
    factor, counts[token] = np.int16(np.int8(_COUNT_SCALE * sqrt(counts[token]) + 0.5)), 0
    return factor, weights[token * DIMENSIONS :]
