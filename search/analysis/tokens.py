"""Tokenizes a short text, such as a query, into Python objects."""

from search.analysis.folding import fold
from search.analysis.tokenizer import PADDING, room_for, tokenize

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
