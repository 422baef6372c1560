"""How the index knows a page by its URL."""

from collections.abc import Iterable
from hashlib import blake2b
from urllib.parse import unquote

import numpy as np

from search.analysis.tokens import utf8
from search.index.arrayfile import Array

_BLANK_DIGEST = blake2b(digest_size=8)


def page_key(url: str) -> int:
    """A signed 64-bit name that stays with a page across segments and indexes. It also breaks ties."""
    return int.from_bytes(_digest(url), "little", signed=True)


def page_keys(urls: Iterable[str]) -> Array:
    return np.frombuffer(b"".join(map(_digest, urls)), "<i8")


def _digest(url: str) -> bytes:
    digest = _BLANK_DIGEST.copy()  # quicker than setting one up
    digest.update(utf8(url))
    return digest.digest()


def site_and_path(url: str) -> tuple[str, str]:
    """The host with any port, and the rest without its first slash. The scheme is optional."""
    scheme, separator, rest = url.partition("://")
    site, _, path = (rest if separator and "/" not in scheme else url).partition("/")
    return site.rpartition("@")[2].lower(), path


def location(site: str, path: str | None) -> bytes:
    """`docs.example.org:81`, `a/b` gives `org.example.docs.:81/a/b`.

    Without a path, the result is the prefix that all pages of the site share; with no port either,
    its subdomains and other ports share it too.
    """
    host, colon, port = site.rpartition(":")
    if not colon or not port.isdigit():
        host, port = site, ""
    domain = ".".join(reversed(host.split("."))) + "."
    whole = domain if path is None and not port else f"{domain}:{port}/{unquote(path or '')}"
    return utf8(whole).replace(b"\n", b" ")


def url_depth(path: str) -> int:
    """How many steps a path goes down; an index page stands for its directory."""
    steps = [step for step in path.split("/") if step]
    return len(steps) - bool(steps and steps[-1].startswith("index."))
