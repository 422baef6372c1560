"""The file `tse.toml`: what searching needs from it, and taking up its edits."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from typing import Any

from search.common.config import values
from search.common.config.table import Table, read_table
from search.common.files import identity
from search.errors import TseError

CONFIG_FILE = Path("tse.toml")
SITE_KEYS = ("url", "boost", "readers")  # the crawler adds its own
SEARCH_KEYS = ("synonyms", "pins")  # beside the options of `tse search`
TOKEN_KEYS = ("value", "groups")
SETTLE_SECONDS = 0.2  # a file that changed more recently may be half written
POLL_SECONDS = 0.25


@dataclass(frozen=True)
class SiteConfig:
    url: str  # an http or https URL as browsers spell it, or the absolute path of a folder
    boost: float
    readers: tuple[str, ...] | None  # None if the file does not say
    table: Table = field(compare=False, repr=False)  # with the site's crawl options

    @property
    def addresses(self) -> list[str]:
        """The URLs that its pages lie under. A folder has a file: URL, and may have a base URL too."""
        if not self.url.startswith("/"):
            return [self.url]
        urls = (Path(self.url).resolve().as_uri(), self.table.read("base-url", values.web_url, ""))
        return [f"{url.removesuffix('/')}/" for url in urls if url]


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    groups: tuple[str, ...]


@dataclass(frozen=True)
class Config:
    """The default is the configuration without a file."""

    file: Path | None = None
    root: Table = field(default_factory=Table, repr=False)
    sites: tuple[SiteConfig, ...] = ()
    synonyms: tuple[tuple[str, ...], ...] = ()
    pins: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a query as typed, and its URLs
    check: "Check | None" = None

    @property
    def site_boosts(self) -> dict[str, float]:
        return {url: site.boost for site in self.sites if "boost" in site.table for url in site.addresses}

    def tokens(self) -> tuple[Token, ...]:
        """Read on demand, so that only a server needs their environment variables."""
        return tuple(
            Token(table.read("value", values.text, ""), table.read("groups", values.groups, ()))
            for table in self.root.tables("token")
        )


Check = Callable[[Config], None]  # refuses mistakes in the parts of the file that `search` does not know


def read_config(file: Path, check: Check | None = None) -> Config:
    root = read_table(file)
    search = root.table("search")
    synonyms = search.read("synonyms", values.synonyms, ())
    pins = search.read("pins", values.pins, None) or {}
    config = Config(file, root, tuple(map(_site, root.tables("site"))), synonyms, pins, check)
    if check:
        check(config)
    for table in root.tables("token"):
        table.refuse_unknown(TOKEN_KEYS)
        if missing := set(TOKEN_KEYS) - table.values.keys():
            raise table.error(None, f"this token lacks the key {min(missing)}")
    return config


def config_for(directories: Iterable[Path]) -> Config:
    """The `tse.toml` of the current folder, if its `data` is one of these directories."""
    if CONFIG_FILE.is_file():
        config = read_config(CONFIG_FILE.absolute())
        own = map(config.root.path, config.root.read("data", values.texts, ("data",)))
        if {*map(Path.resolve, own)} & {*map(Path.resolve, directories)}:
            return config
    return Config()


def _site(table: Table) -> SiteConfig:
    def url_or_folder(value: Any) -> str:
        text = values.text(value)
        if text.lower().startswith("file:///"):
            from urllib.parse import unquote

            return unquote(text[len("file://") :])
        is_folder = text.startswith(("/", "./", "../", "~")) or os.path.isdir(table.path(text))  # noqa: PTH112
        if is_folder:
            return os.path.abspath(table.path(text))  # noqa: PTH100 (Path.resolve would follow links)
        if "://" not in text:
            raise ValueError(
                "takes a whole address, such as https://example.org/, or a folder, such as ./docs"
            )
        return values.web_url(text)

    if "url" not in table:
        from difflib import get_close_matches

        mistyped = next(iter(get_close_matches("url", [*table.values], n=1, cutoff=0.5)), None)
        raise table.error(mistyped, "this site lacks the key url" + f"; it has {mistyped!r}" * bool(mistyped))
    readers = table.read("readers", values.groups, None)
    return SiteConfig(
        table.read("url", url_or_folder, ""), table.read("boost", values.boost, 1.0), readers, table
    )


class ConfigWatcher:
    """Takes up edits of the file. A bad edit, or a removed file, leaves the earlier configuration."""

    def __init__(self, config: Config, accept: Callable[[Config], object] = lambda _: None) -> None:
        """`accept` is called with each new configuration, and raises TseError to refuse it."""
        self.config = config
        self.problem: str | None = None  # why the file as it is now was refused
        self._accept = accept
        self._seen: object = ()

    def poll(self) -> bool:
        """Read the file if it has changed, and tell whether it had. Otherwise this costs one `stat`."""
        if (file := self.config.file) is None or (current := identity(file)) == self._seen:
            return False
        if current and 0 <= time.time() - current[1] / 1e9 < SETTLE_SECONDS:
            return False
        self._seen = current
        try:
            config = read_config(file, self.config.check)
            self._accept(config)
        except TseError as error:
            self.problem = str(error)
        else:
            self.config, self.problem = config, None
        return True

    @contextmanager
    def following(self) -> Iterator[None]:
        """Poll in a thread meanwhile, or a bad edit would hide the good one before it."""
        stop = Event()

        def follow() -> None:
            while self.config.file and not stop.wait(POLL_SECONDS):
                self.poll()

        Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            stop.set()
