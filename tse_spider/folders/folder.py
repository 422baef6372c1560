"""Lists and reads the files under a folder, and gives each its URL."""

import errno
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from tse_spider.extract import UnreadableError
from tse_spider.protocols.file_urls import escaped_path, path_of

INDEX_PAGE = "index.html"  # a web server gives it for its directory

_HIDDEN = (".", "~$")  # `~$` starts the lock file of an open Office document
# Windows, macOS and file servers hide these by other means. They hold deleted files, copies and previews.
_HIDDEN_BY_SYSTEMS = re.compile(
    r"\$recycle\.bin|recycler|[#@]recycle|[#~]snapshot|@recently-snapshot|@eadir|__macosx|lost\+found"
    r"|system volume information",
    re.IGNORECASE,
)
_NOT_PAGES = ("robots.txt", "404.html")  # at the top of a site's build output
_OPEN = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
# A file that is younger than one tick of its file system's clock can change again and keep its times.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


class Entry(NamedTuple):
    """A file, or anything else that a walk met and did not enter."""

    name: str  # the path from the folder; that of a directory ends with a slash
    version: str = ""  # it changes whenever the file does
    status: str = ""  # why it is not read; see url_status.py
    detail: str = ""


class File(NamedTuple):
    body: bytes
    modified: float
    version: str  # empty if the file is too young to be sure


class Folder:
    def __init__(self, seed: str, base_url: str, data: Path) -> None:
        self.base = base_url or seed  # the start of each file's URL
        self._is_published = bool(base_url)
        self._root = os.path.realpath(path_of(seed)).rstrip("/") + "/"
        self._data = os.path.realpath(data).rstrip("/") + "/"

    def url_of(self, name: str) -> str:
        is_index = self._is_published and name.rpartition("/")[2] == INDEX_PAGE
        return self.base + escaped_path(name.removesuffix(INDEX_PAGE) if is_index else name)

    def name_of(self, url: str) -> str:
        """The inverse of `url_of`. A query is ignored."""
        name = os.fsdecode(unquote_to_bytes(url[len(self.base) :].partition("?")[0]))
        return name + INDEX_PAGE if self._is_published and name[-1:] in ("", "/") else name

    def names_for_link(self, url: str) -> Iterator[str]:
        """The files that a static web server may give for a URL under the base, the likeliest first."""
        name = self.name_of(url)
        if "\0" not in name:
            for path in (name, os.path.realpath(self._root + name).removeprefix(self._root)):
                yield from (path, f"{path}.html", f"{path.rstrip('/')}/{INDEX_PAGE}".lstrip("/"))

    def has_directory(self, url: str) -> bool:
        name = self.name_of(url)
        return not self._is_published and os.path.isdir(self._root + name)  # noqa: PTH112 (Path may raise)

    def walk(self) -> Iterator[Entry]:
        """Everything under the folder, in a fixed order. Raises OSError if the folder cannot be listed."""
        directories = [""]
        while directories:
            directory = directories.pop()
            try:
                with os.scandir(self._root + directory) as listing:
                    children = sorted(listing, key=lambda child: child.name)
            except OSError as error:
                if not directory:
                    raise
                yield Entry(directory, "", *status_of_error(error))
                continue
            for child in children:
                name = directory + child.name
                try:
                    if self._is_entered(child):
                        directories.append(f"{name}/")
                    else:
                        yield Entry(name, _version(self._file_status(child)))
                except OSError as error:
                    yield Entry(name, "", *status_of_error(error))
                except UnreadableError as error:
                    yield Entry(name + "/" * os.path.isdir(child), "", error.reason, str(error))  # noqa: PTH112

    def _is_entered(self, child: os.DirEntry[str]) -> bool:
        if _is_hidden(child.name):
            raise UnreadableError("left-out", "it is hidden")
        if self._is_published and child.path.removeprefix(self._root) in _NOT_PAGES:
            raise UnreadableError("left-out", "it is for the web server, and not a page")
        if not child.is_dir(follow_symlinks=False):
            return False
        if f"{child.path}/" == self._data:
            raise UnreadableError("left-out", "it is the data directory")
        return True

    def _file_status(self, child: os.DirEntry[str]) -> os.stat_result:
        if child.is_symlink():
            self._target_of(child.path)
        status = child.stat()
        if stat.S_ISDIR(status.st_mode):
            raise UnreadableError("left-out", "it is a link to a directory, which is read under its own name")
        _require_regular(status)
        return status

    def _target_of(self, link: str) -> str:
        """The name of what a symbolic link leads to. Raises unless that may be read."""
        target = os.path.realpath(link)
        if not f"{target}/".startswith(self._root):
            raise UnreadableError("left-out", "it is a link that leads out of the folder")
        name = target.removeprefix(self._root)
        if target.startswith(self._data) or any(map(_is_hidden, name.split("/"))):
            raise UnreadableError("left-out", "it is a link to a file that is left out")
        return name

    def read(self, name: str, max_bytes: int) -> File:
        """Read a file that `walk` gave. Raises UnreadableError."""
        try:
            is_link = os.path.islink(self._root + name)  # noqa: PTH114 (Path is slow)
            with os.fdopen(
                self._open(self._target_of(self._root + name) if is_link else name), "rb", 0
            ) as file:
                status, now = os.fstat(file.fileno()), time.time_ns()
                _require_regular(status)
                if 0 < max_bytes < status.st_size:
                    raise UnreadableError("too-large", "the file is past DOWNLOAD_MAXSIZE")
                body = file.readall()
        except OSError as error:
            raise UnreadableError(*status_of_error(error)) from error
        tick = _FINE_TICK_NS if status.st_ctime_ns % 10**9 else _COARSE_TICK_NS
        return File(body, status.st_mtime, "" if abs(now - status.st_ctime_ns) < tick else _version(status))

    def _open(self, name: str) -> int:
        """Follows no symbolic link, so a link that was made after the walk cannot lead out of the folder."""
        *directories, last = name.split("/")
        with ExitStack() as opened:
            parent = os.open(self._root, _OPEN)
            opened.callback(os.close, parent)
            for directory in directories:
                parent = os.open(directory, _OPEN | os.O_DIRECTORY, dir_fd=parent)
                opened.callback(os.close, parent)
            return os.open(last, _OPEN, dir_fd=parent)


def status_of_error(error: OSError) -> tuple[str, str]:
    """The status and detail of a file or directory that cannot be read."""
    if isinstance(error, PermissionError):
        return "no-permission", ""
    is_gone = error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
    return "not-found" if is_gone else "unreachable", (error.strerror or "").lower()


def _is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN) or bool(_HIDDEN_BY_SYSTEMS.fullmatch(name))


def _require_regular(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise UnreadableError("left-out", "it is a device, a pipe or a socket")


def _version(status: os.stat_result) -> str:
    """With the time of the last change of status, since a copy can keep a file's size and its other time."""
    return f'"{status.st_size:x}-{status.st_mtime_ns:x}-{status.st_ctime_ns:x}"'
