"""Converts between the paths of this machine and file: URLs."""

import os
import re
from urllib.parse import quote_from_bytes, unquote_to_bytes

FILE_ORIGIN = "file://"

_UNESCAPED = "/!$&'()*+,=:@"  # as browsers leave them in a path
_BEFORE_PATH = re.compile(r"^file:(?://(?:localhost)?(?=/))?")
_EXPLICIT_PATH = re.compile(r"file:(?!\d)|/(?!/)|(?:\.\.?|~[\w-]*)(?:/|$)")


def is_file_url(url: str) -> bool:
    return url.startswith("file:")


def escaped_path(path: str) -> str:
    """A path as part of a URL. A name that is not UTF-8 keeps its bytes."""
    return quote_from_bytes(os.fsencode(path), _UNESCAPED)


def path_of(url: str) -> str:
    return os.fsdecode(unquote_to_bytes(_BEFORE_PATH.sub("", url)))


def is_explicit_path(text: str) -> bool:
    """Whether typed text can only be a path or a file: URL, and not a host."""
    return bool(_EXPLICIT_PATH.match(text))


def typed_file_url(text: str) -> str:
    """The one spelling of a typed path or file: URL. That of a directory ends with a slash."""
    path = os.path.expanduser(path_of(text) if is_file_url(text) else text)  # noqa: PTH111
    absolute = os.path.abspath(path)  # noqa: PTH100 (Path.resolve would follow a link such as `current`)
    is_directory = path.endswith("/") or os.path.isdir(absolute)  # noqa: PTH112
    return FILE_ORIGIN + escaped_path(
        f"/{absolute.strip('/')}/".replace("//", "/") if is_directory else absolute
    )
