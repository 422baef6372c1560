"""A collection with one store and one index."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from search.common.data_dir import INDEX_FOLDER, STORE_FILE
from search.moderation.curation import Curation
from tse_spider.collection.base import Collection, T, Writer, raw_response_in
from tse_spider.store import Store
from tse_spider.store.curation import apply_curation
from tse_spider.store.lock import is_locked
from tse_spider.store.pages import RawResponse


class LocalCollection(Collection):
    """Methods import the index code late, since `tse why` and `tse report` do not need it."""

    is_sharded = False

    def has_store(self) -> bool:
        return (self.data / STORE_FILE).exists()

    def folders_here(self) -> list[Path]:
        return [self.data]

    def read(self, *, contents: bool = False) -> Store:
        return Store(self.data)

    def read_index(self) -> AbstractContextManager[Path]:
        """First indexes what an interrupted crawl or import stored. One that still runs does so itself."""
        from tse_spider.indexing.indexer import Indexer

        if self.has_store() and os.access(self.data, os.W_OK) and not is_locked(self.data):
            with Store(self.data, write=True) as store, Indexer(store) as indexer:
                indexer.catch_up()
        return nullcontext(self.data / INDEX_FOLDER)

    def raw_response(self, url: str) -> RawResponse | None:
        return raw_response_in(self.data, url)

    @contextmanager
    def write(self) -> Iterator[Writer]:
        with Store(self.data, write=True) as store:
            yield _LocalWriter(store)

    def check(self) -> str:
        from tse_spider.collection.check import check_directory

        return check_directory(self.data)

    def copy_to(self, folder: Path) -> None:
        from tse_spider.collection.backup import copy_directory, update_copy

        copy_directory(self.data, folder)
        update_copy(LocalCollection(folder))


class _LocalWriter:
    def __init__(self, store: Store) -> None:
        self._store = store

    def on_stores(self, function: Callable[..., T], *arguments: object) -> list[T]:
        return [function(self._store, *arguments)]

    @contextmanager
    def draft(self) -> Iterator[Store]:
        with self._store.transaction():
            yield self._store
            self._store.rollback()

    def update_index(self, *, fresh: bool = False, expunge: bool = False) -> int:
        from tse_spider.indexing.indexer import Indexer
        from tse_spider.profiles import update_profiles

        store = self._store
        with store.transaction():
            apply_curation(store, Curation.load(store.data))
            update_profiles(store)
        with Indexer(store, fresh=fresh) as indexer:
            indexer.finish(expunge=expunge)
        return len(store.pages) - indexer.damaged_pages
