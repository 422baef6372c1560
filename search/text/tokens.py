"""Analysis of a short text, such as a query, into Python objects."""

from search.text.cutting import PADDING, WORD, cut, room_for
from search.text.folding import fold

Token = tuple[int, int, int, bytes]  # start and end in bytes, kind, folded form


def utf8(text: str) -> bytes:
    """A lone surrogate, which UTF-8 cannot hold, becomes a question mark."""
    return text.encode(errors="replace")


def spans_of(encoded: bytes) -> list[int]:
    """(start, end, kind) triples, flat."""
    padded = encoded + PADDING
    spans = memoryview(bytearray(4 * room_for(padded))).cast("i")
    return spans[: cut(padded, spans)].tolist()


def tokens_of(encoded: bytes) -> list[Token]:
    numbers = iter(spans_of(encoded))
    return [
        (start, end, kind, fold(encoded[start:end].decode()).encode())
        for start, end, kind in zip(numbers, numbers, numbers, strict=True)
    ]


def word_bounds(encoded: bytes) -> tuple[list[int], list[int]]:
    """Where each word starts, and where each ends."""
    spans = spans_of(encoded)
    words = [at for at in range(0, len(spans), 3) if spans[at + 2] == WORD]
    return [spans[at] for at in words], [spans[at + 1] for at in words]
