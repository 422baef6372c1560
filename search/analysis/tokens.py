"""Tokenizes a short text, such as a query, into Python objects."""

from collections.abc import Sequence

from search.analysis.folding import fold
from search.analysis.tokenizer import PADDING, WORD, room_for, tokenize
from search.jit import Buffer, Kernel

Token = tuple[int, int, int, bytes]  # start and end in bytes, kind, folded form


def utf8(text: str) -> bytes:
    """Encode a text. A lone surrogate, which UTF-8 cannot hold, becomes a question mark."""
    return text.encode("utf-8", "replace")


def _spans_of(encoded: bytes) -> memoryview:
    """The tokenizer's (start, end, kind) triples, as one flat array."""
    padded = encoded + PADDING
    spans = memoryview(bytearray(4 * room_for(padded))).cast("i")
    return spans[: tokenize(padded, spans)]


def tokens_of(encoded: bytes) -> list[Token]:
    numbers = iter(_spans_of(encoded))
    return [
        (start, end, kind, fold(encoded[start:end].decode()).encode())
        for start, end, kind in zip(numbers, numbers, numbers, strict=True)
    ]


def word_bounds(encoded: bytes) -> tuple[Sequence[int], Sequence[int]]:
    """The start offsets and the end offsets of the words in a text."""
    spans = _spans_of(encoded)
    end = _keep_words.sized(len(spans) // 3)(spans)
    return spans[0:end:3], spans[1:end:3]


@Kernel
def _keep_words(spans: Buffer) -> int:
    kept = 0
    for at in range(0, len(spans), 3):
        spans[kept], spans[kept + 1] = spans[at], spans[at + 1]
        kept += 3 * (spans[at + 2] == WORD)
    return kept
