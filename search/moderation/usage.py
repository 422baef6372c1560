"""Usage counts: how often each query is asked, and how many visitors chose each page.

Only totals are stored. Nothing here can say who searched, or when.
"""

import os
import re
import sqlite3
import time
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from search.common.data_dir import USAGE_EPOCH_FILE, USAGE_FILE
from search.common.files import replace_durably
from search.errors import TseError
from search.moderation.curation import save_boosts

FORMAT_VERSION = 1
MAX_QUERIES = 50_000  # past these the rarest are forgotten
MAX_PAGES = 10_000
MAX_KEPT_QUERY = 200  # characters; longer ones are pasted text, which may be private
HALF_LIFE_DAYS = 30
HALF_BOOST_VOTES = 10  # the votes at which a page has half of the greatest boost

_COMPARED_LETTERS = 6
_MARKS = re.compile(r"[\u0300-\u036f]")
_UNSPACED = r"[\u0e00-\u0eff\u3040-\u9fff]"  # Thai, Lao, kana and Han
_PAIRS = re.compile(f"(?=({_UNSPACED}{{2}}))")

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS queries (query TEXT PRIMARY KEY, searches INTEGER, total INTEGER);
CREATE TABLE IF NOT EXISTS votes (url TEXT PRIMARY KEY, votes REAL, day INTEGER);
PRAGMA user_version = {FORMAT_VERSION};
"""


@dataclass(slots=True)
class UsageCounts:
    """Searches and clicks that are not saved yet."""

    searches: Counter[str] = field(default_factory=Counter)
    totals: dict[str, int] = field(default_factory=dict)  # of each query's latest search
    votes: Counter[str] = field(default_factory=Counter)

    def count_search(self, query: str, total: int) -> None:
        if len(query) <= MAX_KEPT_QUERY and len(self.totals) < MAX_QUERIES:
            query = " ".join(query.lower().split())
            self.searches[query] += 1
            self.totals[query] = total


@dataclass(slots=True)
class QueryCounts:
    """Pairs of a query and its number of searches, commonest first."""

    searches: int = 0
    frequent: list[tuple[str, int]] = field(default_factory=list)
    fruitless: list[tuple[str, int]] = field(default_factory=list)  # whose latest search found nothing
    frequent_count: int = 0  # the lengths of the two lists, without a limit
    fruitless_count: int = 0


def today() -> int:
    return int(time.time() // 86_400)


def save_counts(data_dir: Path, counts: UsageCounts) -> None:
    """Add to the stored totals, and bring the click boosts up to date. Safe across processes."""
    with _database(data_dir) as database:
        _add_searches(database, counts)
        if counts.votes:
            _add_votes(database, counts.votes)
            _publish_boosts(database, data_dir)


def refresh_boosts(data_dir: Path) -> None:
    """Recompute the click boosts, which fade with time."""
    if (data_dir / USAGE_FILE).exists():
        with _database(data_dir) as database:
            database.execute("BEGIN IMMEDIATE")
            _publish_boosts(database, data_dir)


def usage_epoch(data_dir: Path) -> bytes:
    """Counts that were made while this had another value must not be saved."""
    with suppress(OSError):
        return (data_dir / USAGE_EPOCH_FILE).read_bytes()
    return b""


def discard_unsaved_counts(data_dir: Path) -> None:
    """In every running server, since they may name a page that is being forgotten."""
    replace_durably(data_dir / USAGE_EPOCH_FILE, os.urandom(8).hex().encode())


def words_in(text: str) -> set[str]:
    """Rough forms of its words, which a query shares although it has another ending or no accents.

    A script without spaces gives pairs of characters.
    """
    plain = _MARKS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    words = re.findall(r"[^\W_]+", re.sub(_UNSPACED, " ", plain))
    return {*(word.removesuffix("s")[:_COMPARED_LETTERS] or word for word in words), *_PAIRS.findall(plain)}


def query_words(data_dir: Path) -> set[str]:
    """The words of all the stored queries."""
    return words_in(" ".join(query for query, _ in query_counts(data_dir, MAX_QUERIES).frequent))


def forget_usage(data_dir: Path, urls: Iterable[str], words: set[str]) -> None:
    """Erase the votes for some pages, and each query that has at least half of its words in `words`."""

    def is_forgotten(query: str) -> bool:
        own = words_in(query)
        return 0 < len(own) <= 2 * len(own & words)

    if (data_dir / USAGE_FILE).exists():
        with _database(data_dir) as database:
            database.create_function("is_forgotten", 1, is_forgotten)
            database.execute("DELETE FROM queries WHERE is_forgotten(query)")
            database.executemany("DELETE FROM votes WHERE url = ?", ((url,) for url in urls))
            _publish_boosts(database, data_dir)
            database.commit()
            database.execute("VACUUM")


def query_counts(data_dir: Path, limit: int) -> QueryCounts:
    if not (data_dir / USAGE_FILE).exists():
        return QueryCounts()
    commonest = "SELECT query, searches FROM queries {} ORDER BY searches DESC, query LIMIT ?"
    with _database(data_dir) as database:
        return QueryCounts(
            database.execute("SELECT coalesce(sum(searches), 0) FROM queries").fetchone()[0],
            database.execute(commonest.format(""), (limit,)).fetchall(),
            database.execute(commonest.format("WHERE total = 0"), (limit,)).fetchall(),
            *database.execute("SELECT count(*), count(*) FILTER (WHERE total = 0) FROM queries").fetchone(),
        )


@contextmanager
def _database(data_dir: Path) -> Iterator[sqlite3.Connection]:
    path = data_dir / USAGE_FILE
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise TseError(f"{path} was written by a later release of TSE; upgrade to use it")
            if version == 0:
                database.executescript(_SCHEMA)
            database.create_function("faded", 2, _faded)
            yield database
    except sqlite3.Error as error:
        raise TseError(f"cannot use {path}: {error}") from error


def _faded(votes: float, day: int) -> float:
    return float(votes * 0.5 ** (max(today() - day, 0) / HALF_LIFE_DAYS))


def _add_searches(database: sqlite3.Connection, counts: UsageCounts) -> None:
    database.executemany(
        "INSERT INTO queries VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
        "SET searches = searches + excluded.searches, total = excluded.total",
        ((query, searches, counts.totals[query]) for query, searches in counts.searches.items()),
    )
    _keep_best(database, "queries", "searches", MAX_QUERIES)


def _add_votes(database: sqlite3.Connection, votes: Counter[str]) -> None:
    database.executemany(
        "INSERT INTO votes VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
        "SET votes = faded(votes, day) + excluded.votes, day = excluded.day",
        ((url, count, today()) for url, count in votes.items()),
    )
    _keep_best(database, "votes", "faded(votes, day)", MAX_PAGES)


def _keep_best(database: sqlite3.Connection, table: str, worth: str, rows: int) -> None:
    excess = database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] - rows
    if excess > 0:
        least = f"SELECT rowid FROM {table} ORDER BY {worth}, rowid LIMIT ?"
        database.execute(f"DELETE FROM {table} WHERE rowid IN ({least})", (excess,))


def _publish_boosts(database: sqlite3.Connection, data_dir: Path) -> None:
    """Call inside a write transaction, which keeps other processes from publishing older figures."""
    rows = database.execute("SELECT url, faded(votes, day) FROM votes")
    save_boosts(data_dir, {url: round(votes / (votes + HALF_BOOST_VOTES), 4) for url, votes in rows})
