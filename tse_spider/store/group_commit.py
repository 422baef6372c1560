"""Transactions for code on the event loop. All changes of one turn of the loop share one commit."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from search.errors import TseError
from tse_spider.store import Store


class GroupCommit:
    """After any failure, memory is ahead of the store. So it calls `stop` once, and commits nothing more."""

    def __init__(self, store: Store, stop: Callable[[], None]) -> None:
        self.failure: Exception | None = None
        self.is_closed = False
        self._store = store
        self._stop = stop

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """The changes made in this block are committed together, or not at all."""
        try:
            if not self._store.db.in_transaction:
                self._store.db.execute("BEGIN")
                asyncio.get_running_loop().call_soon(self.commit)
            yield
        except sqlite3.Error as error:
            self.abort(self._store.explained(error))
        except Exception as error:
            is_first = self.failure is None
            self.abort(error)
            if is_first and not isinstance(error, TseError):
                raise

    def commit(self) -> None:
        if not self.is_closed:
            end = self._store.db.rollback if self.failure else self._store.db.commit
            try:
                end()
            except sqlite3.Error as error:
                self.abort(self._store.explained(error))

    def abort(self, error: Exception) -> None:
        if self.failure is None:
            advice = "; once that is fixed, the same command resumes" * isinstance(error, OSError)
            is_explained = isinstance(error, TseError)
            self.failure = error if is_explained else TseError(f"the crawl stopped: {error}{advice}")
            self._stop()

    def close(self) -> None:
        self.commit()
        self.is_closed = True
