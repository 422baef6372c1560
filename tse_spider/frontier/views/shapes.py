"""The parts of a URL, and the shapes by which a site's URLs are grouped into kinds."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from math import isqrt
from typing import NamedTuple, Self
from urllib.parse import unquote_plus

from tse_spider.protocols.urls import origin

MIN_SHARED = 10  # URLs that must have a value before it can stand for a kind
MAX_CHOICES = 16  # with more values than this in one place, they are names of pages rather than of modes

_SEPARATOR = re.compile("[&;]")
_KEYWORD = re.compile(r"[^\W\d](?:[^\W\d]|[-.:])*")
_NOT_A_WORD = re.compile(r"[\W_]+")
_HASH = re.compile(r"[/=](?=\d*[a-f])[0-9a-f]{10,64}(?![^/?&;])")
_EXTENSION = re.compile(r"\.[a-z]{1,5}$")


def has_hash(url: str) -> bool:
    """Whether a path segment or a value is a hash, as the name of a revision is."""
    return bool(_HASH.search(url))


class UrlParts(NamedTuple):
    segments: tuple[str, ...]
    parameters: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, url: str) -> Self:
        path, _, query = url[len(origin(url)) :].partition("?")
        pairs = (pair.partition("=") for pair in _SEPARATOR.split(query) if pair)
        # In `?FrontPage`, the only word is a value.
        parameters = ((name, value) if equals else ("", name) for name, equals, value in pairs)
        return cls(tuple(filter(None, path.split("/"))), tuple(sorted(parameters)))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name, _ in self.parameters))

    def bases(self) -> Iterator["UrlParts"]:
        """The same URL without its query, and without each one of its parameters."""
        if self.parameters:
            yield self._replace(parameters=())
        for name in self.names if len(self.names) > 1 else ():
            yield self._replace(parameters=tuple(pair for pair in self.parameters if pair[0] != name))

    def segment_keys(self) -> list[str]:
        return [_key(segment) for segment in self.segments]

    def parameter_keys(self) -> list[str]:
        """A number means something only together with its parameter's name."""
        return [f"{name}={value}" if value.isdigit() else _key(value) for name, value in self.parameters]


def _key(text: str) -> str:
    """One spelling for a name, wherever it stands in a URL: `Main_Page`, `Main+Page` or `main-page.txt`."""
    return _NOT_A_WORD.sub(" ", _EXTENSION.sub("", unquote_plus(text).lower())).strip()


class Shaper:
    """Gives a shape to URLs that have the same parameter names.

    A shape keeps the path segments that many of the URLs share, and the value of the one parameter that
    selects a mode, as `action` does in `?title=X&action=history`. Everything else becomes `*`.
    """

    def __init__(self, urls: Collection[UrlParts]) -> None:
        least = min(max(MIN_SHARED, isqrt(len(urls))), len(urls))
        segments = Counter(pair for url in urls for pair in enumerate(url.segments))
        choices = Counter(place for place, _ in segments)
        self._segments = {
            (place, segment)
            for (place, segment), count in segments.items()
            if count
            >= (min(least, MIN_SHARED) if choices[place] <= MAX_CHOICES else max(least, len(urls) / 8))
        }
        values = Counter(pair for url in urls for pair in set(url.parameters))
        shared = {pair for pair, count in values.items() if count >= least and _KEYWORD.fullmatch(pair[1])}
        varieties = Counter(name for name, _ in values)
        modes = [name for name, _ in shared if 1 < varieties[name] <= 2 * MAX_CHOICES]
        self._mode = min(modes, key=lambda name: (varieties[name], name), default=None)
        self._constants = {pair for pair in shared if varieties[pair[0]] == 1}

    def _keeps(self, name: str, value: str) -> bool:
        """Each word that selects a mode is kept, even a rare one: its URLs may only begin to be found."""
        is_mode = name == self._mode and (not value or _KEYWORD.fullmatch(value))
        return bool(is_mode) or (name, value) in self._constants

    def shape(self, url: UrlParts) -> str:
        path = "/".join(
            each if (place, each) in self._segments else "*" for place, each in enumerate(url.segments)
        )
        pairs = (f"{name}={value if self._keeps(name, value) else '*'}" for name, value in url.parameters)
        query = "&".join(dict.fromkeys(pair.removeprefix("=") for pair in pairs))
        return "/" + re.sub(r"\*(?:/\*)+", "*", path) + (f"?{query}" if query else "")
