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
    r"(?:#HttpOnly_)?(?P<domain>[^\s#]\S*+)\s++(?P<subdomains>true|false)"
    r"\s++(?P<path>/[^\t]*+(?=\t *+(?:true|false))|/\S*+)"
    r"\s++(?P<secure>true|false)(?: *+\t *+| ++)(?P<expires>-?\d{1,20}(?:\.\d*+)?(?:e\+?\d\d?)?)?"
    r"(?: *+\t|(?<=\d) )(?P<rest>.*)",
    re.IGNORECASE | re.ASCII,
)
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
            cookie = _cookie(match)
            is_live = not 0 < float(match["expires"] or 0) < time.time()
            if not (cookie.name + cookie.value).isprintable() or ";" in cookie.name + cookie.value:
                unreadable.append(number)
            elif cookie.name and is_live:  # a browser also keeps cookies without a name
                cookies.append(cookie)
        elif line and (not line.startswith("#") or line.startswith("#HttpOnly_")):
            unreadable.append(number)
    return cookies, unreadable


def _cookie(line: re.Match[str]) -> GivenCookie:
    domain = _PORT.sub("", line["domain"].lower()).strip("[]")
    if line["subdomains"].lower() == "true":
        domain = f".{domain.removeprefix('.')}"
    rest = line["rest"].lstrip(" ")
    name, _, value = rest.partition("\t" if "\t" in rest else " ")
    return GivenCookie(
        name.strip(), value.strip(), domain, line["path"].strip(), line["secure"].lower() == "true"
    )
