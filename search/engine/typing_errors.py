"""The error model of spelling correction: how likely it is that one word was typed for another."""

from itertools import product

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_PLACES = {key: (row, column + row / 2) for row, keys in enumerate(_ROWS) for column, key in enumerate(keys)}
_CONFUSED = {
    (one, other)
    for (one, (row, column)), (other, (other_row, other_column)) in product(_PLACES.items(), repeat=2)
    if abs(row - other_row) <= 1 and abs(column - other_column) <= 1
} | {pair for alike in ("aeiouy", "cks", "sz") for pair in product(alike, repeat=2)}

# Relative to leaving out a letter, or swapping two.
_NEAR_KEY = 0.3  # a wrong or an extra letter that is next to the right one, or sounds like it
_FAR_KEY = 0.02


def likelihood(typed: str, meant: str) -> float:
    """Judged by the first place where they differ."""
    at = next(
        (at for at, pair in enumerate(zip(typed, meant, strict=False)) if pair[0] != pair[1]), len(meant)
    )
    if len(typed) < len(meant) or typed[at : at + 2] == meant[at : at + 2][::-1]:
        return 1.0
    intended = meant[max(at - 1, 0) : at + 1] if len(typed) > len(meant) else meant[at]
    is_near = any(key == typed[at] or (typed[at], key) in _CONFUSED for key in intended)
    return _NEAR_KEY if is_near else _FAR_KEY
