"""Formats and parses numbers for users."""

_MOST_DIGITS = 18


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def whole_number(text: str, least: int = 0, most: int = 10**_MOST_DIGITS) -> int | None:
    """Parse plain digits. Returns None for any other text, or a number outside the range."""
    is_number = text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS
    return int(text) if is_number and least <= int(text) <= most else None
