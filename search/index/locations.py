"""The keys and terms that the index derives from a URL."""

from collections.abc import Iterable
from hashlib import blake2b
from urllib.parse import unquote

import numpy as np

from search.analysis.tokens import utf8
from search.index.arrayfile import Array

_BLANK_DIGEST = blake2b(digest_size=8)


def page_key(url: str) -> int:
    """A page's signed 64-bit id, the same in every index and format. It also breaks ties in ranking."""
    return int.from_bytes(_digest(url), "little", signed=True)


def page_keys(urls: Iterable[str]) -> Array:
    return np.frombuffer(b"".join(map(_digest, urls)), "<i8")


def _digest(url: str) -> bytes:
    digest = _BLANK_DIGEST.copy()  # faster than making a new one
    digest.update(utf8(url))
    return digest.digest()


def site_and_path(url: str) -> tuple[str, str]:
    """Split a URL into its host with any port, and the rest after the slash. The scheme is optional."""
    scheme, separator, rest = url.partition("://")
    site, _, path = (rest if separator and "/" not in scheme else url).partition("/")
    return site.rpartition("@")[2].lower(), path


def location(site: str, path: str | None) -> bytes:
    """The LOCATION term of a URL: `docs.example.org:81`, `a/b` gives `org.example.docs.:81/a/b`.

    With no path, it is the prefix of all the site's pages. With no port either, it also covers subdomains.
    """
    host, colon, port = site.rpartition(":")
    if not colon or not port.isdigit():
        host, port = site, ""
    domain = ".".join(reversed(host.split("."))) + "."
    whole = domain if path is None and not port else f"{domain}:{port}/{unquote(path or '')}"
    return utf8(whole).replace(b"\n", b" ")


def url_depth(path: str) -> int:
    """The number of segments in a path. An index page counts as its directory."""
    steps = [step for step in path.split("/") if step]
    return len(steps) - bool(steps and steps[-1].startswith("index."))
