"""The rules of a robots.txt file, by RFC 9309.

Protego matches the paths. It groups lines and matches crawlers' names more loosely than the RFC does, so the
lines are normalised first.
"""

import re
from collections.abc import Iterator
from urllib.parse import quote_from_bytes

from protego import Protego

from tse_spider.protocols.directives import PRODUCT_TOKEN
from tse_spider.protocols.urls import without_route

MAX_ROBOTS_BYTES = 512 * 1024  # the RFC asks for at least 500 KiB; the rest is ignored

_BYTE_ORDER_MARK = re.compile(rb"\A\xef\xbb?\xbf?")
_PRINTABLE_ASCII = bytes(range(0x20, 0x7F)) + b"\t"
_AGENT_LINE = re.compile(r"user[- ]?agent(?:\s*+:|\s)\s*+(\*(?![^\s#])|[a-z_-]*)", re.IGNORECASE)
_RULE_LINE = re.compile(r"(?:allow|di[as]{2,3}ll?[ao]w)\b", re.IGNORECASE)  # with Protego's misspellings
_ALLOWED_INDEX = re.compile(r"allow\b[^#]*/index\.html(?=\s*(?:#|$))", re.IGNORECASE)


class RobotsRules:
    def __init__(self, body: bytes, agent: str = PRODUCT_TOKEN) -> None:
        lines = [_exact(line, agent) for line in _lines(body)]
        # Other records must not end a group of rules, yet a delay belongs to the names just above it.
        self._rules = Protego.parse("\n".join(filter(_is_standard, lines)))
        extensions = Protego.parse("\n".join(lines))
        self.crawl_delay: float | None = extensions.crawl_delay(PRODUCT_TOKEN)
        self.sitemaps: list[str] = list(dict.fromkeys(extensions.sitemaps))  # as written: maybe relative

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(without_route(url), PRODUCT_TOKEN)


def _lines(body: bytes) -> Iterator[str]:
    """Whole lines in ASCII. Paths are compared as escaped bytes, so the file's encoding does not matter."""
    lines = _BYTE_ORDER_MARK.sub(b"", body[:MAX_ROBOTS_BYTES]).splitlines()
    if len(body) > MAX_ROBOTS_BYTES:
        lines.pop()  # half a path would be another rule
    return (quote_from_bytes(line, _PRINTABLE_ASCII).strip() for line in lines)


def _exact(line: str, agent: str) -> str:
    if named := _AGENT_LINE.match(line):
        name = {"*": "*", agent.lower(): PRODUCT_TOKEN}.get(named[1].lower(), "other")
        return f"user-agent: {name}"
    if index := _ALLOWED_INDEX.match(line):
        return f"{index[0]}*"  # without the star, Protego would allow the directory too
    return line


def _is_standard(line: str) -> bool:
    return bool(_AGENT_LINE.match(line) or _RULE_LINE.match(line))
