"""Detects crawler traps, which are endless series of URLs, from the URLs alone."""

import re
import time
from collections import Counter
from functools import lru_cache

from tse_spider.protocols.urls import origin
from tse_spider.store.visit import Visit

MAX_PATH_REPEATS = 3  # of the same segments in a row
MAX_PARAMETER_REPEATS = 2  # of the same name and value
MAX_PARAMETERS = 30
MAX_CALENDAR_STREAK = 120
MAX_YEARS_AHEAD = 5
MAX_SERIES_STREAK = 1000
LONG_STREAK = 100  # a series this long that reaches the depth limit is named as a trap

_NUMBER = re.compile(r"-?\d+")
_REPEATED_SEGMENTS = re.compile(rf"((?:/[^/]*+){{1,8}}?)\1{{{MAX_PATH_REPEATS},}}(?=/|$)")
_CALENDAR = re.compile(
    r"(?<!\d)(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])(?!\d)|\b(?:cal|calendar|year|month|week|day|date)\b\W*\d",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<!\d)2\d{3}(?!\d)")


def streak_after(source: Visit, url: str) -> int:
    """How many links in a row have led between URLs that differ only in their numbers."""
    return source.streak + 1 if _without_numbers(source.url) == _without_numbers(url) else 0


@lru_cache(maxsize=2)  # all links of a page are compared with it
def _without_numbers(url: str) -> str:
    return _NUMBER.sub("", url)


def is_dated(url: str) -> bool:
    return bool(_CALENDAR.search(url[len(origin(url)) :]))


def growth_trap(url: str) -> str | None:
    """The name of the trap in which links grow at each step, if the URL shows one."""
    path, _, query = url[len(origin(url)) :].partition("?")
    if _REPEATED_SEGMENTS.search(path):
        return "a path that repeats itself"
    if not query:
        return None
    parameters = query.split("&")
    if len(parameters) > MAX_PARAMETERS or max(Counter(parameters).values()) > MAX_PARAMETER_REPEATS:
        return "a query that keeps growing"
    return None


def series_trap(visit: Visit, depth_limit: int | None) -> str | None:
    """The name of the trap in which each page links to the next, if the path to the URL shows one."""
    place = visit.url[len(origin(visit.url)) :]
    if visit.streak and is_dated(visit.url):
        year = _YEAR.search(place)
        is_far_ahead = year and visit.streak > 1 and int(year[0]) > time.gmtime().tm_year + MAX_YEARS_AHEAD
        if is_far_ahead or visit.streak > MAX_CALENDAR_STREAK:
            return "an endless calendar"
    if depth_limit is None:
        is_endless = visit.streak > MAX_SERIES_STREAK
    else:
        is_endless = visit.depth > depth_limit and visit.streak > LONG_STREAK
    return f"a numbered series of over {visit.streak - 1} pages (see --depth)" if is_endless else None
