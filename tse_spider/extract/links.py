"""Resolves a page's links, merges repeated ones and limits their number."""

import re
from functools import lru_cache

from tse_spider.extract.content import Content, Link
from tse_spider.protocols.urls import canonical, without_route

MAX_LINKS = 50_000  # of one page; the longest index pages of large manuals hold half as many
_LONGEST_CACHED_HREF = 300

_ABSOLUTE = ("/", "http://", "https://")  # these are resolved once for all directories
_STEPS_UP = re.compile(r"(?:\.\./)+")
_NO_PATH = re.compile(r"[\0- ]*+(?:https?:)?[\0- ]*+(?:\?|$)", re.IGNORECASE)


@lru_cache(maxsize=1 << 16)
def _in_directory(href: str, directory: str) -> str | None:
    """Resolve a reference once for all pages of a directory. None if it depends on the page's name."""
    if steps := _STEPS_UP.match(href):  # the pages of all directories below one share such links
        return _in_directory(href[steps.end() - 2 :], _ancestor(directory, steps[0]))
    return None if _NO_PATH.match(href) else canonical(href, directory)


@lru_cache(maxsize=256)
def _ancestor(directory: str, steps: str) -> str:
    return canonical(steps, directory) or directory


class LinkList:
    """One link for each distinct URL and text. A page's links to itself are left out.

    Only a rendered page links to the hash routes of its own document.
    """

    def __init__(self, url: str, base: str, is_rendered: bool = False) -> None:
        self._is_rendered = is_rendered
        self._url = url
        self._base = base
        self._directory = base.partition("?")[0].rpartition("/")[0] + "/"
        self._root = "/".join(self._directory.split("/", 3)[:3]) + "/"
        self._links: dict[tuple[str, str], Link] = {}
        self._left_out = 0

    def resolve(self, href: str) -> str | None:
        """The canonical URL of a reference, or None unless it leads to another web page."""
        href, _, fragment = href.partition("#")
        if fragment and fragment.lstrip("\t\n\r").startswith(("/", "!")):
            url = canonical(f"{href}#{fragment}", self._base)
            if url and not self._is_rendered and without_route(url) == self._url:
                return None
        elif not href:
            url = None if "#" in self._url else self._base
        elif len(href) > _LONGEST_CACHED_HREF:
            url = canonical(href, self._base)
        else:
            directory = self._root if href.startswith(_ABSOLUTE) else self._directory
            url = _in_directory(href, directory) or canonical(href, self._base)
        return url if url != self._url else None

    def add(self, url: str, text: str, navigation: bool = False) -> None:
        self.extend([Link(url, text, navigation)])

    def extend(self, links: list[Link]) -> None:
        for link in links:
            known = self._links.setdefault((link.url, link.text), link)
            if known is not link:
                known.navigation &= link.navigation
                known.nofollow &= link.nofollow
                known.control = known.control or link.control
            elif len(self._links) > MAX_LINKS:
                self._links.popitem()
                self._left_out += 1

    def store_in(self, content: Content) -> None:
        content.links = list(self._links.values())
        content.links_left_out = self._left_out
