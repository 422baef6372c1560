"""Recognises text that changes by itself as time passes: ages such as "5 minutes ago", and the time now."""

import re
from functools import partial

from search.document import text_of
from tse_spider.items import PageItem
from tse_spider.store.pages import RawResponse, StoredPage

_MAX_CLOCK_LINE = 120  # characters
_MIN_COLUMN = 3  # durations without "ago" are ages if so many lines differ in them

_UNIT = r"(?:(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year)s?\.?)"
_SPAN = r"(?:\d+|eine[mr]|une?|un[ao]|uma?) [^\W\d]+"
AGE = re.compile(  # in lower case
    rf"\b(?:(?:about|almost|over|less than) )?(?:\d+|an?|one|a few) {_UNIT}(?:,? \d+ {_UNIT})? ago\b"
    r"|\b\d+ ?(?:[smhdwy]|mo) ago\b|\bjust now\b"
    rf"|\b(?:vor|il y a|hace|há) {_SPAN}|\b{_SPAN} (?:fa|geleden|sedan|siden|temu|назад|önce)\b"
    r"|\d+ ?(?:秒|分[钟鐘]?|小[时時]|時間|[天日周週年]|[个個かヶ]月)前"
)
DURATION = re.compile(rf"\b\d+(?:\.\d)? {_UNIT}(?!\w)")
_TIMING = re.compile(r"\d\.\d{3,8} ?(?:s|secs?|seconds)\b")  # as in "generated in 0.052 seconds"
_DIGITS = re.compile(r"\d+")
_MINUTE = re.compile(r"(?<![\d:])\d\d?:(\d\d)")


def differs_only_by_clock(old: StoredPage, item: PageItem, raw: RawResponse) -> bool:
    """Whether a page's new text differs from the old, but only because it was fetched later."""
    before, after = (text_of(each.sections).lower().split("\n") for each in (old.item, item))
    if len(before) != len(after) or before == after or old.item.title != item.title:
        return False
    pairs = (
        map(partial(AGE.sub, ""), pair) for pair in zip(before, after, strict=True) if pair[0] != pair[1]
    )
    others = [
        (one, two)
        for one, two in pairs
        if one != two
        and not _are_timings(one, two)
        and not (_shows_time(one, old.raw.fetched) and _shows_time(two, raw.fetched))
    ]
    is_column = len(others) >= _MIN_COLUMN
    return all(is_column and DURATION.sub("", one) == DURATION.sub("", two) for one, two in others)


def _are_timings(one: str, two: str) -> bool:
    return bool(_TIMING.search(one)) and _DIGITS.sub("", one) == _DIGITS.sub("", two)


def _shows_time(line: str, moment: float) -> bool:
    """Only the minute is compared, since the hour depends on the server's time zone."""
    minutes = _MINUTE.findall(line) if len(line) <= _MAX_CLOCK_LINE else ()
    return any((int(minute) - moment // 60) % 30 in (29, 0, 1) for minute in minutes)
