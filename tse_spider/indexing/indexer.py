"""Updates the index from the store's numbered changes."""

from contextlib import ExitStack
from typing import NamedTuple, Self

from search.common.data_dir import INDEX_FOLDER
from search.common.terminal import say
from search.errors import TseError
from search.index.writer import IndexWriter
from search.index.writing.link_table import LinkSource
from search.moderation.curation import publish
from tse_spider.indexing.embedder import Embedder
from tse_spider.indexing.link_analysis import LinkAnalysis
from tse_spider.profiles import ProfileReader
from tse_spider.store import Store
from tse_spider.store.link_graph import graph_digest
from tse_spider.store.pages import describe_damage
from tse_spider.store.staleness import Staleness

_BATCH = 64  # pages decoded at once


class Checkpoint(NamedTuple):
    """How far an index has followed its store. Each commit of the index records one."""

    change: int = 0  # the number of the last change that the index holds
    ban_version: int = 0  # of the store, when the link signals were computed
    graph: int = 0  # the digest of the links that they came from; 0 if pages were indexed since
    staleness: Staleness = Staleness()  # of the link signals

    @classmethod
    def read(cls, store: Store, text: str) -> Self:
        """Raises if the index cannot catch up with this store."""
        identity, *fields = text.split(":")
        change, ban_version, graph, *staleness = [*map(int, fields), *[0] * (3 - len(fields))]
        checkpoint = cls(change, ban_version, graph, Staleness(*staleness))
        if text and (identity != store.metadata("identity") or checkpoint.change > store.pages.last_change()):
            raise TseError(
                f"{store.data / INDEX_FOLDER} was not made from the pages in {store.path};"
                " use another --data, or let `tse index` replace it"
            )
        if 0 < checkpoint.change < int(store.metadata("last pruned change") or 0):
            raise TseError(f"{store.data / INDEX_FOLDER} is too old to catch up; `tse index` rebuilds it")
        return checkpoint

    def text_for(self, store: Store) -> str:
        numbers = self.change, self.ban_version, self.graph, *self.staleness
        return ":".join([store.metadata("identity"), *map(str, numbers)])


class Indexer:
    """Indexes what the store has committed. One thread at a time may use it."""

    def __init__(self, store: Store, *, fresh: bool = False) -> None:
        with ExitStack() as resources:
            self._store = resources.enter_context(Store(store.data))
            self._writer = resources.enter_context(IndexWriter(store.data / INDEX_FOLDER, fresh=fresh))
            self.embedder = Embedder(self._store)
            resources.callback(self.embedder.stop)
            self._is_new = not self._writer.checkpoint
            self._change, self._ban_version, self._graph, self._staleness = Checkpoint.read(
                self._store, self._writer.checkpoint
            )
            self._committed_change = self._change
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def last_change(self) -> int:
        """The number of the last change that the index has taken."""
        return self._change

    @property
    def damaged_pages(self) -> int:
        """How many pages were left out, as their stored copy is damaged."""
        return len(self._store.pages.damaged)

    @property
    def has_stale_links(self) -> bool:
        """Whether a page was banned or unbanned since the link signals were computed."""
        return self._ban_version != int(self._store.metadata("ban version"))

    @property
    def is_overdue(self) -> bool:
        """Whether the link signals have lacked some changes for too long."""
        return self._staleness.is_overdue

    def catch_up(self) -> None:
        """Make everything that is stored searchable."""
        if self.has_stale_links:
            self.finish()
        else:
            self._commit_changes()

    def finish(self, source: LinkSource | None = None, *, expunge: bool = False) -> None:
        """Catch up, and bring the link signals up to date: by default, from this store's own links.

        With `expunge`, no file of the index holds a deleted page afterwards.
        """
        self._ban_version = int(self._store.metadata("ban version"))
        self.take_changes()
        if expunge:
            self._writer.expunge_deleted()
        with self._store.transaction():  # one view of the links, as a crawl may still be writing
            self._store.clear_caches()
            graph = 0 if source else graph_digest(self._store)
            if source or expunge or graph != self._graph:
                self._writer.relink(source or LinkAnalysis(self._store).table_for)
            self._graph = graph
            self._staleness = Staleness.after_work_on(0 if source else self._writer.page_count)
        self._commit()
        if expunge:
            self.embedder.erase_deleted()
        self._report_damage()

    def finish_refresh(self) -> None:
        """As `finish`. But if few pages of a large collection have changed, only they get new link text."""
        self.take_changes()
        self._store.clear_caches()
        if self.has_stale_links or not self._staleness.is_tolerable_in(self._store.pages):
            self.finish()
            return
        with self._store.transaction():
            self._writer.link_new_pages(lambda urls: LinkAnalysis(self._store, urls).table_for)
        self._commit()
        self._report_damage()

    def take_changes(self) -> None:
        """Give the stored changes to the writer, and commit nothing."""
        last, taken = self._store.pages.last_change(), 0
        while self._change < last:
            after, self._change = self._change, last  # if the last changes were pruned, there are no rows
            profiles = ProfileReader(self._store)  # read after the changes, which a new profile may cause
            for change, url, document in self._store.pages.changes(after, _BATCH):
                self._change, self._graph, taken = change, 0, taken + 1
                if document:
                    self._writer.add(profiles.for_index(document))
                else:
                    self._writer.delete(url)
                    self._staleness = Staleness()  # a withdrawn page's link text must not wait to go
        self._staleness = self._staleness.plus(taken)

    def _report_damage(self) -> None:
        if self._store.pages.damaged:
            say(f"tse: not indexed, because {describe_damage(self._store.pages.damaged)}")

    def _commit_changes(self) -> None:
        self.take_changes()
        if self._change > self._committed_change:
            self._commit()

    def _commit(self) -> None:
        self._store.sync()  # a power cut must not leave the index ahead of the store
        checkpoint = Checkpoint(self._change, self._ban_version, self._graph, self._staleness)
        self._writer.commit(checkpoint=checkpoint.text_for(self._store))
        self._committed_change = self._change
        self.embedder.may_be_behind = True
        if self._is_new:
            publish(self._store.data)
            self._is_new = False
