"""Reads the version of a manual from a URL, as in `/docs/2.1/`, `/v2/` or `/en/stable/`."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

_CURRENT = ("stable", "current", "latest")  # where both exist, "latest" is not yet released
_UNRELEASED = ("lts", "next", "beta", "dev", "devel", "develop", "development", "main", "master", "nightly")
_MANUAL = "(?:docs?|documentation|manual|guide|handbook|reference|api|versions?|releases?)"
_NUMBERED = r"(?:[a-z]{1,20}[-_]|[rv])?\d{1,4}(?:\.(?:\d{1,4}|x)){1,3}(?:[-.]?[a-z]{1,8}\.?\d{0,3})?"
_DIRECTORY = re.compile(
    rf"(?<=/)(?:{'|'.join(_CURRENT + _UNRELEASED)}|{_NUMBERED}|(?:v|version-?)\d{{1,4}}|([1-9]\d?))(?=/)",
    re.IGNORECASE,
)
# A number alone is usually that of a record or a month. It is a version only in these places.
_BEFORE_NUMBER = re.compile(rf"(?:/{_MANUAL}|/[a-z]{{2}}(?:[-_][a-z]{{2}})?)/$", re.IGNORECASE)
_AFTER_NUMBER = re.compile(rf"/{_MANUAL}/", re.IGNORECASE)
_NUMBER = re.compile(r"\d[\d.x]*")

# A quick test that every URL with a version passes.
may_name_version = re.compile(
    rf"/(?:[^/:\d]*+\d[^/:]*+|{'|'.join(_CURRENT + _UNRELEASED)})/", re.IGNORECASE
).search


class Version(NamedTuple):
    """A URL that is cut at a directory which may name a version."""

    root: str  # ends in a slash
    label: str
    rest: str


def versions_in(url: str) -> Iterator[Version]:
    start, end = url.find("/", url.find("//") + 2), len(url.partition("?")[0])
    for found in _DIRECTORY.finditer(url, start, end):
        root, rest = url[: found.start()], url[found.end() + 1 :]
        is_at_top = found.start() == start + 1 and rest
        if not found[1] or is_at_top or _BEFORE_NUMBER.search(root) or _AFTER_NUMBER.match(url, found.end()):
            yield Version(root, found[0], rest)


def precedence(label: str) -> tuple[float, ...]:
    """Sorts the current version first: a name such as "stable", no label, falling numbers, then previews."""
    label = label.lower()
    if label in _CURRENT:
        return 0, _CURRENT.index(label)
    if not (number := _NUMBER.search(label)):
        return (4, _UNRELEASED.index(label)) if label else (1,)
    parts = [-int(part) for part in re.findall(r"\d+", number[0])]
    return 3 if label[number.end() :] else 2, *parts, -math.inf  # "3" stands for the newest 3.x


def is_preferred(url: str, other: str) -> bool:
    """Whether two URLs differ only in their version, and the first has the more current one."""
    theirs = [Version(other, "", ""), *versions_in(other)]
    return any(
        own.root + own.rest == their.root + their.rest and precedence(own.label) < precedence(their.label)
        for own in (Version(url, "", ""), *versions_in(url))
        for their in theirs
    )
