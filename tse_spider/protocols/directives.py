"""Parses the robots directives of meta tags and `X-Robots-Tag` headers."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from search.document import epoch_seconds
from tse_spider.protocols.http_dates import timestamp

PRODUCT_TOKEN = "tse"

_TOKEN = re.compile(r"([\w-]+)(\s*:)?")
# These look like the name of a crawler, being followed by a colon.
_TAKES_A_VALUE = {"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"}
_WEEKDAY = re.compile(r"(:)\s{0,9}(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},")  # its comma ends no clause


class Directives(NamedTuple):
    noindex: bool = False
    nofollow: bool = False
    noarchive: bool = False
    max_snippet: int | None = None  # characters; `nosnippet` is 0
    unavailable_after: str | None = None  # ISO 8601, in UTC


def robots_directives(values: Iterable[str]) -> Directives:
    """The directives for all crawlers or for this one. Where they disagree, the strictest wins."""
    pairs = [pair for value in values for pair in _addressed_to_us(value.lower())]
    names = {name for name, _ in pairs}
    lengths = [int(text) for name, text in pairs if name == "max-snippet" and re.fullmatch(r"\d{1,9}", text)]
    ends = [_in_utc(text) for name, text in pairs if name == "unavailable_after"]
    return Directives(
        noindex=bool(names & {"noindex", "none"}),
        nofollow=bool(names & {"nofollow", "none"}),
        noarchive=bool(names & {"noarchive", "nocache"}),
        max_snippet=0 if "nosnippet" in names else min(lengths, default=None),
        unavailable_after=min(filter(None, ends), default=None),
    )


def _addressed_to_us(value: str) -> Iterator[tuple[str, str]]:
    """Each directive with its value, which is empty if it takes none."""
    ours = True
    for clause in re.split("[,;]", _WEEKDAY.sub(r"\1 ", value)):
        for token in _TOKEN.finditer(clause):
            word, colon = token.groups()
            if word in _TAKES_A_VALUE and ours:
                yield word, clause[token.end() :].strip(" \t=")
            if word in _TAKES_A_VALUE or word.isdigit():  # a number is the rest of a date
                break
            if colon:
                ours = word == PRODUCT_TOKEN
            elif ours:
                yield word, ""


def _in_utc(date: str) -> str | None:
    """Reads ISO 8601, RFC 822 and RFC 850, the last two also without a time."""
    for seconds in (epoch_seconds(date.upper()), timestamp(date), timestamp(f"{date} 00:00 GMT")):
        with suppress(ValueError, OverflowError, OSError):
            if seconds is not None:
                return datetime.fromtimestamp(seconds, UTC).isoformat()
    return None
