"""The interface that a local and a sharded collection share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import ClassVar, Protocol, TypeVar

from search.moderation.curation import Curation
from tse_spider.store import Store
from tse_spider.store.curation import apply_curation
from tse_spider.store.lock import is_locked
from tse_spider.store.pages import RawResponse

T = TypeVar("T")


class Writer(Protocol):
    """Changes a collection while holding its lock."""

    def on_stores(self, function: Callable[..., T], *arguments: object) -> list[T]:
        """Call a module-level function with each store and the arguments, on the store's own machine."""

    def draft(self) -> AbstractContextManager[Store]:
        """One store with all URLs and links, in a transaction whose changes are then discarded."""

    def update_index(self, *, fresh: bool = False, expunge: bool = False) -> int:
        """Catch up and recompute the link signals. Returns the number of pages.

        `fresh` rebuilds the index, and `expunge` rewrites the segments that hold deleted pages.
        """


class Collection(ABC):
    is_sharded: ClassVar[bool]

    def __init__(self, data: Path) -> None:
        self.data = data

    @abstractmethod
    def has_store(self) -> bool:
        """False for a new directory, and for one that holds only a copy of an index."""

    @abstractmethod
    def folders_here(self) -> list[Path]:
        """The folder of each store that is on this machine."""

    @abstractmethod
    def read(self, *, contents: bool = False) -> AbstractContextManager[Store]:
        """One store with everything. It may lack the pages' text and bytes unless `contents` is set."""

    @abstractmethod
    def read_index(self) -> AbstractContextManager[Path]:
        """The folder of one index that holds every page."""

    @abstractmethod
    def raw_response(self, url: str) -> RawResponse | None:
        """The stored bytes of one page."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Writer]:
        """Raises if another process is writing."""

    @abstractmethod
    def check(self) -> str:
        """Describes what the collection holds, or raises with the first fault."""

    @abstractmethod
    def copy_to(self, folder: Path) -> None:
        """Fill an empty folder with a consistent copy, which a running crawl does not disturb."""

    def apply_bans(self) -> None:
        """Bring stores and indexes in line with the bans. A running crawl does this by itself."""
        if self.has_store() and not is_locked(self.data):
            with self.write() as writer:
                if any(writer.on_stores(_apply_bans, Curation.load(self.data))):
                    writer.update_index()


def raw_response_in(data: Path, url: str) -> RawResponse | None:
    with Store(data) as store:
        page = store.pages.at(store.urls.find(url) or 0)
        return page.raw if page else None


def _apply_bans(store: Store, curation: Curation) -> bool:
    """Returns whether the index's link signals were computed under other bans."""
    from tse_spider.indexing.indexer import Indexer

    with store.transaction():
        apply_curation(store, curation)
    with Indexer(store) as indexer:
        return indexer.has_stale_links
