"""What the two kinds of model share: their interface, and the chunks of a page that they embed."""

import re
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from search.analysis.tokenizer import ENTRY_END_BYTE

Matrix = NDArray[Any]

MAX_CHUNKS = 256  # of a page. A longer page is sampled evenly.
_MAX_TITLE_BYTES = 200

# 300 bytes, and then the rest of the section if that is at most 500 more. Otherwise, about 600 bytes.
_CHUNK = re.compile(rb"(?s).{1,300}+(?:[^%c]{0,500}+(?![^%c])|.{300}\S{0,40})" % ((ENTRY_END_BYTE,) * 2))


class Model(Protocol):
    name: str  # vectors can be compared only if their models have the same name

    def embed_query(self, query: str) -> Matrix:
        """A vector of length 1, or of zeros if the model can read none of the text."""

    def embed_chunks(self, chunks: Sequence[bytes]) -> Matrix:
        """One such vector in each row."""


def chunks_of(title: bytes, body: bytes) -> list[bytes]:
    """Cut a page's stored body into chunks of about a hundred words, each led by the title."""
    chunks, lead = _CHUNK.findall(body) or [b""], title[:_MAX_TITLE_BYTES] + b"\n"
    return [lead + chunk for chunk in chunks[:: 1 + (len(chunks) - 1) // MAX_CHUNKS]]


def normalised(vectors: Matrix) -> Matrix:
    """Scale a vector, or each row, to length 1. Zeros stay zeros."""
    scaled: Matrix = vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + 1e-12)
    return scaled
