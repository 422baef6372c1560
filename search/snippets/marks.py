"""Turns matches in bytes into marks in characters."""

from collections.abc import Iterable

from search.results import Span


def in_characters(encoded: bytes, matches: Iterable[Span]) -> list[Span]:
    """`matches` are sorted slices of `encoded`. Those that touch or overlap become one mark."""
    marks: list[Span] = []
    done = characters = 0
    is_ascii = encoded.isascii()
    for start, end in matches:
        if end <= done:
            continue
        if marks and start <= done:
            opening = marks.pop()[0]
        else:
            opening = start if is_ascii else characters + len(encoded[done:start].decode())
        characters = end if is_ascii else characters + len(encoded[done:end].decode())
        marks.append((opening, characters))
        done = end
    return marks
