"""The store: one SQLite file of the pages, their links and the frontier. The index is derived from it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from operator import methodcaller
from pathlib import Path
from typing import Self

from search.common.data_dir import LAYOUT_FILE, STORE_FILE
from search.errors import TseError
from tse_spider.extract import EXTRACTOR_VERSION
from tse_spider.store.database import Database
from tse_spider.store.history import History
from tse_spider.store.links import Links
from tse_spider.store.lock import DirectoryInUseError, lock_directory
from tse_spider.store.migrations import FORMAT_VERSION, migrate
from tse_spider.store.outbox import Outbox
from tse_spider.store.pages import Pages
from tse_spider.store.refresh import Refresh
from tse_spider.store.reparse_queue import ReparseQueue
from tse_spider.store.shard_signals import ShardSignals
from tse_spider.store.site_profiles import SiteProfiles
from tse_spider.store.sites import Sites
from tse_spider.store.urls import Urls
from tse_spider.store.views import Views
from tse_spider.store.watched import Watched

LEAST_SQLITE = (3, 35)  # for RETURNING, and ON CONFLICT without a target
_KEPT_WAL_BYTES = 32 << 20  # a log that one large transaction made longer is cut back to this
_ADVICE = {
    ("SQLITE_FULL", "SQLITE_IOERR"): "if the disk is full, make room and run the same command again",
    ("SQLITE_CORRUPT", "SQLITE_NOTADB"): "restore a backup, or crawl again into another --data",
    ("SQLITE_READONLY", "SQLITE_CANTOPEN"): "allow writing to the data directory, or work on a copy of it",
}


class StoreError(TseError):
    """The store cannot be read or written."""


def _connect(path: Path) -> Database:
    # SQLite creates a WAL file even to read. In a read-only folder that has none, open the file as immutable.
    is_immutable = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    uri = path.absolute().as_uri() + "?immutable=1" * is_immutable
    db = sqlite3.connect(
        uri,
        timeout=30,
        uri=True,
        factory=Database,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=256,
    )
    db.text_factory = methodcaller("decode", "utf-8", "replace")  # one damaged value must not stop a query
    return db


def copy_database(path: Path, copy: Path) -> None:
    """Copy one snapshot of an SQLite file, which other processes may be writing to."""
    try:
        with closing(_connect(path)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
    except sqlite3.Error as error:
        raise StoreError(f"cannot copy {path}: {error}") from error


class Store:
    """A connection for one thread. Any number may read while one, which locks the directory, writes.

    As a context manager it closes itself and turns SQLite's errors into StoreError.
    """

    def __init__(self, data: Path, *, write: bool = False, create: bool = False) -> None:
        self.data = data
        self.path = data / STORE_FILE
        if sqlite3.sqlite_version_info < LEAST_SQLITE:
            needed = ".".join(map(str, LEAST_SQLITE))
            raise StoreError(f"this Python has SQLite {sqlite3.sqlite_version}; TSE needs {needed} or newer")
        if (data / LAYOUT_FILE).exists():
            raise StoreError(
                f"{data} has shards, which only `tse crawl` adds pages to;"
                " use another --data, and give both to `tse search`"
            )
        if create:
            data.mkdir(parents=True, exist_ok=True)
        elif not self.path.is_file():
            raise StoreError(f"{data} holds no crawl; start one with `tse crawl URL`")
        with ExitStack() as resources, self._explaining():
            if write or create:
                resources.enter_context(lock_directory(data))
            self.db = _connect(self.path)
            resources.callback(lambda: self.db.close())
            self._prepare(write or create, create)
            self._resources = resources.pop_all()
        self.urls = Urls(self.db)
        self.links = Links(self.db, self.urls)
        self.pages = Pages(self.db, self.urls, self.links)
        # Only once, since SQLite cannot replace a function while a query is open.
        self.db.create_function("private_site", 1, lambda url: self.pages.private_sites.site_of(url))
        self.refresh = Refresh(self.db, self.links, self.pages)
        self.reparse_queue = ReparseQueue(self.db, self.pages)
        self.profiles = SiteProfiles(self.db, self.pages)
        self.views = Views(self.db, self.pages)
        self.watched = Watched(self.db)
        self.sites = Sites(self.db)
        self.history = History(self.db, data)
        self.outbox = Outbox(self.db)
        self.shard_signals = ShardSignals(self.db)

    def _prepare(self, write: bool, create: bool) -> None:
        (version,) = self.db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise StoreError(f"{self.path} was written by a newer release of TSE; upgrade to use it")
        if version == 0 and not create:
            raise StoreError(f"{self.data} holds no crawl; start one with `tse crawl URL`")
        if version == 0:
            self.db.executescript("PRAGMA page_size=8192; PRAGMA auto_vacuum=FULL")
        if write:  # a copy that SQLite made, as with VACUUM INTO, is not in WAL mode
            self.db.execute("PRAGMA journal_mode=WAL")
        # A commit survives a kill as soon as it is made, and a power cut after the next sync().
        self.db.executescript(
            f"""PRAGMA synchronous=NORMAL; PRAGMA cache_size=-32000; PRAGMA wal_autocheckpoint=2000;
            PRAGMA journal_size_limit={_KEPT_WAL_BYTES}"""
        )
        if version == 0:
            schema = Path(__file__).with_name("schema.sql").read_text()
            schema += f"INSERT INTO metadata VALUES ('extractor', '{EXTRACTOR_VERSION}');"
            self.db.executescript(f"BEGIN; {schema} PRAGMA user_version={FORMAT_VERSION}; COMMIT")
        elif write:
            migrate(self.db)
        elif version < FORMAT_VERSION:
            self._migrate_for_reading()

    def _migrate_for_reading(self) -> None:
        """In place if possible. While an older release crawls, or without write access, in a private copy."""
        if os.access(self.data, os.W_OK) and os.access(self.path, os.W_OK):
            with suppress(DirectoryInUseError), lock_directory(self.data):
                migrate(self.db)
                return
        with closing(self.db) as original:
            self.db = sqlite3.connect("", factory=Database, isolation_level=None, check_same_thread=False)
            original.backup(self.db)
        migrate(self.db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close()
        if isinstance(error, sqlite3.Error):
            raise self.explained(error) from error

    def close(self) -> None:
        self._resources.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A transaction. On a store that is opened for reading, it gives one snapshot."""
        with self._explaining():
            self.db.execute("BEGIN")
            try:
                yield
                self.db.commit()
            except BaseException:
                self.rollback()
                raise

    def rollback(self) -> None:
        self.clear_caches()
        self.db.rollback()

    def clear_caches(self) -> None:
        """Call it when rows of URLs, link texts or sites have gone."""
        for cache in (self.urls.ids, self.links.text_ids, self.sites.ids, self.pages.private_sites):
            cache.clear()
        self.pages.contents.clear_caches()

    def sync(self) -> None:
        """Make every commit so far survive a power cut. Safe from any thread."""
        # SQLite keeps no lock on its log, so opening and closing that file disturbs nothing.
        with suppress(FileNotFoundError), Path(f"{self.path}-wal").open("rb") as log:
            os.fsync(log.fileno())

    def metadata(self, name: str) -> str:
        return self.db.value("SELECT value FROM metadata WHERE name = ?", name) or ""

    def set_metadata(self, name: str, value: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO metadata VALUES (?, ?)", (name, value))

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self.explained(error) from error

    def explained(self, error: sqlite3.Error) -> StoreError:
        name = getattr(error, "sqlite_errorname", "")
        advice = next((f"; {text}" for causes, text in _ADVICE.items() if name.startswith(causes)), "")
        return StoreError(f"{self.path}: {error}{advice}")
