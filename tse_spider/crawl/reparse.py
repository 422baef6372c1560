"""Extracts stored pages again from their bytes. The queue is in the store, so the work survives a kill."""

import logging
from collections.abc import Awaitable, Callable, Container, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.http import Headers, Response

from tse_spider.crawl.pending import PendingPage, PendingPages
from tse_spider.crawl.seed_groups import SeedGroup
from tse_spider.exchange.synthetic_html import synthetic_html
from tse_spider.extract import EXTRACTOR_VERSION, UnreadableError
from tse_spider.frontier.passes import options_of
from tse_spider.frontier.url_filter import UrlFilter
from tse_spider.items import PageItem
from tse_spider.options import CrawlOptions
from tse_spider.store import Store
from tse_spider.store.group_commit import GroupCommit
from tse_spider.store.history import Pass
from tse_spider.store.pages import StoredPage
from tse_spider.store.reparse_queue import QueuedPage

logger = logging.getLogger(__name__)

_UNWANTED = ("dropped", "noindex", "not-found")
_UNFINISHED = "reparse"  # in the store's metadata: the settings of a `tse index --reparse` that has not ended


class OutdatedPage(NamedTuple):
    queued: QueuedPage
    stored: StoredPage
    options: CrawlOptions

    def response(self) -> Response:
        """The response as the spider first saw it."""
        _, item, raw = self.stored
        headers = Headers()
        for name, value in raw.headers:
            headers.appendlist(name, value.encode("latin-1", "replace"))
        meta = {"depth": item.depth, "options": self.options, "verbatim_url": True}
        return Response(item.url, headers=headers, body=raw.body, request=Request(item.url, meta=meta))


def queue_outdated(store: Store, groups: list[SeedGroup], passes: list[Pass]) -> None:
    """Queue the pages that an older extractor read, and those whose seeds now extract with other options."""
    if store.metadata("extractor") != str(EXTRACTOR_VERSION):
        store.reparse_queue.add_all()
        store.set_metadata("extractor", str(EXTRACTOR_VERSION))
    wanted = {seed: group.options.extraction() for group in groups for seed in group.seeds}
    for past in passes:
        earlier = options_of(past).extraction()
        store.reparse_queue.add_pages_of(
            [seed for seed in past.seeds if wanted.get(seed, earlier) != earlier]
        )


def queue_all(store: Store, pipelines: str, given: dict[str, Any]) -> None:
    """Begin `tse index --reparse`, unless an unfinished one had the same pipelines and extraction options."""
    chosen = {name: value for name, value in given.items() if name in CrawlOptions().extraction()}
    if store.metadata(_UNFINISHED) != (command := f"{EXTRACTOR_VERSION} {pipelines} {chosen}"):
        store.reparse_queue.add_all()
        store.set_metadata(_UNFINISHED, command)
        store.set_metadata("extractor", str(EXTRACTOR_VERSION))
        for past in store.history.passes():
            store.history.set_options(past.id, past.options | chosen)


class Reparser:
    """A crawl gives `pass_ids`. It reparses only the pages of those passes' seeds, and imported ones."""

    def __init__(
        self,
        store: Store,
        commits: GroupCommit,
        pending: PendingPages,
        pass_ids: Container[int] | None = None,
    ) -> None:
        self.is_done = False
        self.failures = 0  # pages that keep their old item
        self._store = store
        self._commits = commits
        self._pending = pending
        self._pass_ids = pass_ids
        self._url_filters: dict[int | None, UrlFilter] = {}  # by pass

    def pages(self) -> Iterator[OutdatedPage]:
        queue = self._store.reparse_queue
        options = {past.id: options_of(past) for past in self._store.history.passes()}
        self._url_filters = {key: UrlFilter(self._store, key, each) for key, each in options.items()}
        for queued in queue:
            if self._commits.failure:
                return
            if self._pass_ids is not None and queued.pass_id and queued.pass_id not in self._pass_ids:
                continue
            if stored := self._store.pages.at(queued.id):
                yield OutdatedPage(queued, stored, options.get(queued.pass_id or 0, CrawlOptions()))
            else:  # it is gone, or damaged and so fetched again
                with self._commits.atomic():
                    queue.take_out(queued.id)
        with self._commits.atomic():
            self._store.set_metadata(_UNFINISHED, "")
        self.is_done = True

    async def reparse(self, page: OutdatedPage, parse: Callable[[], Awaitable[list[Any]]]) -> PageItem | None:
        """The page's new item, if it is one for the pipelines."""
        queued, stored, _ = page
        # A page that was imported as plain text has no bytes of its own.
        is_text_only = stored.raw.body == synthetic_html(stored.item)
        try:
            item: PageItem = replace(stored.item) if is_text_only else (await parse())[0]
        except UnreadableError as error:
            status, detail = error.reason, str(error)
        except Exception as error:  # one page must not block the queue at every crawl
            logger.exception("Error reparsing %s", stored.item.url)
            status, detail = "error", repr(error)
        else:
            if url_filter := self._url_filters.get(queued.pass_id):
                url_filter.lift_robots_marks(item)
            if not item.noindex and not item.not_found:
                save = partial(self._store.reparse_queue.update, queued, stored)
                self._pending[item.url] = PendingPage(stored.raw, save, partial(self._skip, queued.id))
                return item
            status, detail = "not-found" if item.not_found else "noindex", ""
        with self._commits.atomic():
            self._skip(queued.id, status, detail)
        return None

    def _skip(self, url_id: int, status: str, detail: str) -> None:
        """An unwanted page is removed, but a crawl removes no imported one. Any other keeps its old item."""
        store = self._store
        store.reparse_queue.take_out(url_id)
        meta = store.pages.page_meta(url_id)
        if status in _UNWANTED and meta and not (meta.imported and self._pass_ids is not None):
            store.pages.remove(url_id)
            store.links.remove(url_id)
            store.urls.set_url_status(url_id, status, detail)
        elif status not in _UNWANTED:
            store.pages.clear_validators(url_id)
            self.failures += 1
