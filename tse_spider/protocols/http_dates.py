"""Parses HTTP dates (RFC 9110, 5.6.7)."""

from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import lru_cache


@lru_cache(maxsize=256)  # a site repeats its dates
def timestamp(value: str) -> float | None:
    """Seconds since the epoch; None if it is not a date."""
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            return mktime_tz(date)
    return None
