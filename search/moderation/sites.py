"""Which site a URL is on, where a site is named by its first URL, as in `tse.toml`.

A site covers its URL's directory and everything below it, for http and https, with or without `www.`.
"""

from collections.abc import Iterable
from typing import Generic, TypeVar
from urllib.parse import unquote

T = TypeVar("T")


def site_key(url: str) -> str:
    """A value that is equal for all spellings of a site's URL."""
    return _address(url.partition("#")[0]).removesuffix("/")


def directory_of(site: str) -> str:
    """The URL of the directory that a site covers. A last segment without a dot is taken for a directory."""
    scheme, _, rest = site.partition("#")[0].partition("?")[0].partition("://")
    parent, slash, name = rest.rpartition("/")
    return f"{scheme}://{parent if slash and '.' in name else rest.removesuffix('/')}/"


class DirectoryMap(Generic[T]):
    """Maps the URLs of directories to values. Of two values for one directory, the later one is kept."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._values = {site_key(directory): value for directory, value in entries}

    def __bool__(self) -> bool:
        return bool(self._values)

    def innermost(self, url: str) -> T | None:
        """The value of the innermost directory that holds the URL."""
        address, slash = _address(url.partition("#")[0].partition("?")[0]), "/"
        while slash and address not in self._values:
            address, slash, _ = address.rpartition("/")
        return self._values[address] if slash else None


def _address(url: str) -> str:
    host, slash, path = url.partition("://")[2].partition("/")
    return host.rpartition("@")[2].removeprefix("www.").removesuffix(".") + slash + unquote(path)
