"""Reads seed URLs from the command line and from files, allowing for how people type and save them."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from search.common.terminal import say
from search.errors import TseError, UsageError
from tse_spider.protocols.decoding import read_text_file
from tse_spider.protocols.file_urls import is_explicit_path, path_of, typed_file_url
from tse_spider.protocols.urls import canonical, host

MAX_SEEDS_BYTES = 64 * 1024 * 1024

_SCHEME = re.compile(r"[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)  # `host:8000` has none
# A password may hold / ? or #. Then what follows the colon is no port, or what precedes it is no host.
_CREDENTIALS = re.compile(
    r"""(?:[^/?#]*?:/+|//)?+(?:
        [^/?#]*@
        | [^/?#:\[]*:(?!\d*[/?#]).*@
        | (?!localhost:)[^/?#:.\[]*:[^@]*[^/@]@(?:localhost|[\w-]+\.[\w.-]*[a-z]|[\d.]{7,})(?:[:/]|$)
    )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_BEFORE_AT = re.compile(r"(?<=:)(?!//).*@|[^/\s:]*@", re.DOTALL)
_DAMAGE = re.compile("[\0-\x1f\x7f\ufffd]")  # canonical() would drop or escape these silently
_HOST_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*\.?|\[[\da-f:]+\]")
_LOCAL_HOST = re.compile(r"(?:.+\.)?localhost|[\d.]+|\[.*\]")
_BARE_HOST = re.compile(r"localhost\b|\[|[^/?#.:]+[.:][^/?#.]", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_TWO_URLS = re.compile(r"[^?]*[,;]\"?https?://", re.IGNORECASE)
# What spreadsheets, word processors and mail put around a URL.
_WRAPPING = " \t\xa0\u200b\ufeff\"'“”‘’<>,;\x1a"


@dataclass(slots=True)
class SeedsFile:
    urls: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one message for each line that is not a seed


def seed_url(text: str) -> str:
    """The canonical URL. A bare host gets https, or http if it is an address, localhost or has a port."""
    text = text.strip(_WRAPPING)
    if _CREDENTIALS.match(text):
        raise UsageError(
            "a URL cannot hold a user name or password; use --header 'Authorization: ...', or write @ as %40"
        )
    shown = repr(_BEFORE_AT.sub("...@", text[:1000])[:100])
    has_scheme = _SCHEME.match(text)
    if has_scheme and has_scheme[0].lower() not in ("http:", "https:"):
        raise UsageError(f"{shown} is not an http or https URL")
    if len(text.split()) > 1 or _TWO_URLS.match(text):
        raise UsageError(f"{shown} is not one URL (write a space in a URL as %20)")
    if damage := _DAMAGE.search(text):
        raise UsageError(f"{shown} holds {damage[0]!r}, which is not part of a URL")
    url = canonical(text) if has_scheme else _with_scheme(text.removeprefix("//"))
    if url is None or not _HOST_NAME.fullmatch(host(url)):
        raise UsageError(f"{shown} is not a URL such as https://example.org/docs/")
    return url


def typed_seed(text: str) -> str:
    """A seed from the command line, which may also be the path of a folder."""
    may_be_host = not is_explicit_path(text) and bool(_BARE_HOST.match(text) or _SCHEME.match(text))
    if not may_be_host and (is_explicit_path(text) or os.path.lexists(text)):
        return folder_seed(text)
    if os.path.isdir(text):  # noqa: PTH112
        say(f"tse: {text} is taken as a site; for the folder of that name, write ./{text}")
    return seed_url(text)


def folder_seed(text: str) -> str:
    """The file: URL of a folder, from its path or URL."""
    url = typed_file_url(text)
    if not os.path.isdir(path := path_of(url)):  # noqa: PTH112
        hint = "; name the folder that holds it" if os.path.lexists(path) else ""
        raise TseError(f"{path[:200]!r} is not a folder{hint}")
    return url


def _with_scheme(text: str) -> str | None:
    secure = canonical(f"https://{text}") if _BARE_HOST.match(text) else None
    if secure is None:
        return None
    name = host(secure)
    is_plain = _LOCAL_HOST.fullmatch(name) or secure.startswith(f"https://{name}:")
    return canonical(f"http://{text}") if is_plain and not re.match(r"[^/]*:443\b", text) else secure


def read_seeds(path: Path | str) -> SeedsFile:
    """One seed a line; `#` starts a comment. Raises if the file cannot be read or holds no seed."""
    seeds = SeedsFile()
    for number, line in enumerate(read_text_file(Path(path), MAX_SEEDS_BYTES).splitlines(), start=1):
        if entry := _COMMENT.sub("", line.strip(_WRAPPING)).strip(_WRAPPING):
            try:
                seeds.urls.append(folder_seed(entry) if entry.startswith("file:///") else seed_url(entry))
            except TseError as error:
                seeds.problems.append(f"{path}, line {number}: {error}")
    if not seeds.urls:
        raise TseError(seeds.problems[0] if seeds.problems else f"{path} holds no seed; write one URL a line")
    seeds.urls = list(dict.fromkeys(seeds.urls))
    return seeds


def seeds_in(path: Path | str) -> list[str]:
    """The file's seeds, after a message on each line that is not one."""
    seeds = read_seeds(path)
    for problem in seeds.problems:
        say(f"tse: {problem}")
    return seeds.urls
