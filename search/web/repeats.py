"""Recognises a request for the search page that repeats a search, so that the search is counted once.

The server keeps nothing about visitors, so only the request's headers can tell.
"""

import time
from urllib.parse import parse_qsl

from starlette.datastructures import Headers

from search.common.wording import whole_number
from search.web.parameters import FILTER_TYPES, PageParameters

REPEAT_MINUTES = 30


def timestamp_etag() -> str:
    """The current minute. A browser sends it back when it asks for the same URL again."""
    return f'W/"{int(time.time() // 60)}"'


def is_repeat(headers: Headers, state: PageParameters, base_url: str) -> bool:
    return (
        "tse-repeat" in headers  # sent by page.js
        or _was_loaded_recently(headers)
        or _went_back(headers)
        or _has_same_referrer(headers, state, base_url)
    )


def _was_loaded_recently(headers: Headers) -> bool:
    minute = whole_number(headers.get("if-none-match", "").strip('W/"'))
    return minute is not None and time.time() // 60 - minute < REPEAT_MINUTES


def _went_back(headers: Headers) -> bool:
    """A navigation between our pages that no click started. Chromium's Back button sends this."""
    fetch = [headers.get(f"sec-fetch-{name}") for name in ("mode", "site", "user")]
    return fetch == ["navigate", "same-origin", None]


def _has_same_referrer(headers: Headers, state: PageParameters, base_url: str) -> bool:
    """Whether the visitor followed a link on one of our pages for the same query and filters."""
    referrer = headers.get("referer", "")
    previous = dict(parse_qsl(referrer.partition("?")[2]))
    is_same = all(previous.get(name, "") == getattr(state, name) for name in ("q", *FILTER_TYPES))
    return is_same and referrer.startswith(base_url)
