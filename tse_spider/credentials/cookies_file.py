"""Reads a cookies.txt, as curl, wget and browser extensions write it."""

import re
import time
from pathlib import Path
from typing import NamedTuple

from search.common.loopback import is_loopback
from search.errors import TseError
from tse_spider.protocols.decoding import read_text_file
from tse_spider.protocols.urls import host

MAX_COOKIES_BYTES = 16 * 1024 * 1024

# Python's MozillaCookieJar refuses a file without its title line, and prints the line that it cannot read.
_LINE = re.compile(
    r"(?:#HttpOnly_)?(?P<domain>[^\s#]\S*)\s+(?P<subdomains>true|false)\s+(?P<path>/\S*)"
    r"\s+(?P<secure>true|false)"
    r"(?:\s+(?P<expires>-?\d{1,20})(?:\.\d*)?[ \t]| *\t *\t) *(?P<name>[^\s;=]+)"
    r"(?:[ \t] *(?P<value>[^\t;]*))?",
    re.IGNORECASE | re.ASCII,
)
_LEAST_TABS = 5  # in a line whose value is empty
_PORT = re.compile(r"(?<!:):\d+$")


class GivenCookie(NamedTuple):
    name: str
    value: str
    domain: str = ""  # empty for every seed's host; with a leading dot, its subdomains too
    path: str = "/"
    is_secure: bool = False

    def is_for(self, origin: str) -> bool:
        name = host(f"{origin}/").strip("[]")
        is_within = self.domain.startswith(".") and f".{name}".endswith(self.domain)
        is_private = origin.startswith("https:") or is_loopback(name)
        return (self.domain in ("", name) or is_within) and (is_private or not self.is_secure)


def read_cookies_file(path: Path) -> list[GivenCookie]:
    """The cookies that have not expired. No message quotes the file, since any line may hold a secret."""
    cookies, unreadable = cookies_in(read_text_file(path, MAX_COOKIES_BYTES))
    if unreadable:
        raise TseError(
            f"{path}, line {unreadable[0]}: this is not a cookies.txt line, which has seven fields divided by"
            " tabs; export the cookies in the Netscape format"
        )
    return cookies


def cookies_in(text: str) -> tuple[list[GivenCookie], list[int]]:
    """The unexpired cookies, and the numbers of the lines that are neither a cookie nor a comment."""
    cookies, unreadable = [], []
    for number, written in enumerate(text.splitlines(), start=1):
        line = written.strip(" \t\xa0\ufeff\x1a")
        if match := _LINE.fullmatch(line):
            if not 0 < int(match["expires"] or 0) < time.time() and line.replace("\t", "").isprintable():
                cookies.append(_cookie(match))
        elif line and not line.startswith("#") and line.count("\t") < _LEAST_TABS:
            unreadable.append(number)  # a whole line that does not match is another site's odd cookie
    return cookies, unreadable


def _cookie(line: re.Match[str]) -> GivenCookie:
    domain = _PORT.sub("", line["domain"].lower()).strip("[]")
    if line["subdomains"].lower() == "true":
        domain = f".{domain.removeprefix('.')}"
    return GivenCookie(
        line["name"], line["value"] or "", domain, line["path"], line["secure"].lower() == "true"
    )
