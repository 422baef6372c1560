"""What a page asks of crawlers, in meta tags and `X-Robots-Tag` headers."""

import re
from collections.abc import Iterable

PRODUCT_TOKEN = "tse"

_TOKEN = re.compile(r"([\w-]+)(\s*:)?")
# These look like the name of a crawler, being followed by a colon.
_TAKES_A_VALUE = {"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"}


def robots_directives(values: Iterable[str]) -> tuple[bool, bool]:
    """Whether the values say `noindex`, and `nofollow`, to every crawler or to this one."""
    directives = {directive for value in values for directive in _addressed_to_us(value.lower())}
    return bool(directives & {"noindex", "none"}), bool(directives & {"nofollow", "none"})


def _addressed_to_us(value: str) -> Iterable[str]:
    ours = True
    for clause in re.split("[,;]", value):
        for word, colon in _TOKEN.findall(clause):
            if word in _TAKES_A_VALUE or word.isdigit():  # a number is the rest of a date
                break
            if colon:
                ours = word == PRODUCT_TOKEN
            elif ours:
                yield word
