"""Formats and parses numbers for users."""

from collections.abc import Sequence

_MOST_DIGITS = 18


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def whole_number(text: str, least: int = 0, most: int = 10**_MOST_DIGITS) -> int | None:
    """Parse plain digits. Returns None for any other text, or a number outside the range."""
    is_number = text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS
    return int(text) if is_number and least <= int(text) <= most else None
