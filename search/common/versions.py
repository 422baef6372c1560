"""Reads the version of a manual from a URL, as in `/docs/2.1/`, `/en/stable/`, `?version=2.1` or `//v2.`."""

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
# In a query, a number alone is usually a page's revision, and `v` a build that changes nothing.
_PARAMETER = re.compile(
    rf"(?<=[?&])(?:[a-z]{{0,12}}[-_]?version|view|release)=({'|'.join(_CURRENT)}|{_NUMBERED})(?:&|$)",
    re.IGNORECASE,
)
_HOST = re.compile(r"(https?://)(v\d{1,4}(?:-\d{1,4}){0,2})\.(?=[^/.]+\.)")
_NUMBER = re.compile(r"\d[\d.x]*")

# A quick test that every URL with a version in its path or its query passes.
may_name_version = re.compile(
    rf"/(?:[^/:\d]*+\d[^/:]*+|{'|'.join(_CURRENT + _UNRELEASED)})/|\?", re.IGNORECASE
).search


class Version(NamedTuple):
    """A URL without the directory, parameter or part of a host's name that may name a version."""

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
    if end < len(url) and (parameter := _PARAMETER.search(url, end)):
        root = url[: url.rfind("/", 0, end) + 1]
        rest = url[len(root) : parameter.start()] + url[parameter.end() :]
        yield Version(root, parameter[1], rest.rstrip("?&"))
    if host := _HOST.match(url):
        yield Version(host[1], host[2].replace("-", "."), url[host.end() :])


def has_version(url: str) -> bool:
    path = url.find("/", url.find("//") + 2)
    return bool(may_name_version(url, path) or _HOST.match(url)) and any(versions_in(url))


def names_version(parameter: str, value: str) -> bool:
    return bool(_PARAMETER.search(f"?{parameter}={value}"))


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
