"""One run of the crawler. It opens and closes passes, and builds the services for Scrapy's components."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from search.common.data_dir import STORE_FILE
from search.moderation.curation import Curation, curation_version
from tse_spider.crawl.config import CrawlConfig
from tse_spider.crawl.pending import PendingPages
from tse_spider.crawl.reparse import Reparser, queue_outdated
from tse_spider.crawl.seed_groups import SeedGroup, check_contact, remembered_groups, require_contact
from tse_spider.crawl.summary import Summary
from tse_spider.credentials.sessions import Sessions
from tse_spider.fetcher.address_guard import AddressGuard
from tse_spider.fetcher.dispatcher import Dispatcher
from tse_spider.fetcher.errors import FetchError
from tse_spider.fetcher.fetch_item import FetchItem, PageFetch
from tse_spider.fetcher.fetcher import Fetcher
from tse_spider.fetcher.resources import Resources
from tse_spider.fetcher.site import SiteOutcomes
from tse_spider.folders.frontier import FolderFrontier
from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.passes import close_pass, open_pass
from tse_spider.frontier.refresh_guard import guard_refresh
from tse_spider.indexing.indexer import Indexer
from tse_spider.options import CrawlOptions
from tse_spider.protocols.file_urls import is_file_url
from tse_spider.protocols.urls import host
from tse_spider.rendering.renderer import Renderer
from tse_spider.store import Store
from tse_spider.store.curation import apply_curation, mark_private_sites
from tse_spider.store.garbage import collect_garbage
from tse_spider.store.group_commit import GroupCommit
from tse_spider.store.history import Effort, Pass


@dataclass
class RunProgress:
    frontiers: Sequence[Frontier]
    is_resumed: bool
    began: float

    @property
    def stored(self) -> int:
        return sum(frontier.stored for frontier in self.frontiers)

    @property
    def queued(self) -> int:
        return sum(frontier.queue.lengths.total() for frontier in self.frontiers)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began


class Run:
    """Locks the data directory until `close`. With no groups, it crawls the remembered ones."""

    indexer_type = Indexer
    stays_open = False  # until its spider is stopped; then something else ends its passes

    def __init__(self, config: CrawlConfig, groups: list[SeedGroup], stop: Callable[[], None]) -> None:
        self.summary: Summary | None = None
        self._is_over = False
        self._curation = Curation()
        self._curation_version: object = None
        began = time.monotonic()
        if not (config.data / STORE_FILE).exists():  # refuse a wrong call before making the directory
            require_contact(self._chosen(config, groups, []), config.contact)
        with ExitStack() as resources:
            self.store = store = resources.enter_context(Store(config.data, create=True))
            self.commits = GroupCommit(store, stop)
            groups = self._chosen(config, groups, store.history.passes())
            self.config = replace(config, contact=config.contact or store.metadata("contact"))
            indexer = resources.enter_context(self.indexer_type(store))
            with store.transaction():
                self._reload_bans()
                self.services = [self.config, store, self.commits, indexer, *self._begin(groups, began)]
            self._resources = resources.pop_all()

    def _chosen(self, config: CrawlConfig, groups: list[SeedGroup], passes: list[Pass]) -> list[SeedGroup]:
        return groups or remembered_groups(config, passes)

    def _begin(self, groups: list[SeedGroup], began: float) -> list[object]:
        """Open the passes. Returns the services that work on them."""
        store, passes = self.store, self.store.history.passes()
        store.set_metadata("contact", self.config.contact)
        store.sites.shift_ready_times(min(0, time.time() - store.history.last_activity()))
        queue_outdated(store, groups, passes)
        self.frontiers = self._open_passes(groups, passes)
        mark_private_sites(store)
        pass_ids = {frontier.id for frontier in self.frontiers}
        self._id = store.history.begin_run(pass_ids)
        self._progress = RunProgress(self.frontiers, any(each.id in pass_ids for each in passes), began)
        self._guard = guard = AddressGuard()
        self.dispatcher = Dispatcher(
            store,
            self.frontiers,
            guard,
            lambda url: self._curation.is_banned(url),
            self.config,
            after_kill=any(each.status in ("running", "interrupted") for each in passes),
        )
        self.fetcher = Fetcher(store, self.commits, self.frontiers, self.dispatcher, self.config)
        self.pending = PendingPages()
        reparser = Reparser(store, self.commits, self.pending, self._passes_to_reparse())
        self._sessions = sessions = Sessions()
        for frontier, group in zip(self.frontiers, groups, strict=True):
            self._admit(frontier, group)
        resources = Resources(store, self.commits, self.dispatcher, self.config)
        self.renderer = Renderer(resources, sessions.redactor, self.config)
        return [sessions, guard, self.dispatcher, self.fetcher, self.pending, reparser, self._progress]

    def _passes_to_reparse(self) -> set[int]:
        return {frontier.id for frontier in self.frontiers}

    def _admit(self, frontier: Frontier, group: SeedGroup) -> None:
        """Let the frontier's URLs be fetched, with the group's credentials."""
        frontier.full, frontier.confirms_removals = group.full, group.confirms_removals
        if group.options.login:
            self._guard.add_seed_host(host(group.options.login))
        self._sessions.add(frontier.id, group.seeds, group.credentials)
        self.dispatcher.schedule_sites(frontier)

    def _open_passes(self, groups: list[SeedGroup], passes: list[Pass]) -> Sequence[Frontier]:
        check_contact(groups, self.config.contact)
        job = self.config.job()
        return [
            open_pass(self.store, group.seeds, group.options, job, passes, self._frontier_type(group))
            for group in groups
        ]

    def _frontier_type(self, group: SeedGroup) -> Callable[[Store, int, CrawlOptions], Frontier]:
        if is_file_url(group.seeds[0]):
            return partial(FolderFrontier, full=group.full, confirms_removals=group.confirms_removals)
        return Frontier

    def tick(self) -> None:
        """Take up new bans and record the run's figures, now and every second until it is closed."""
        if not self.commits.is_closed:
            with self.commits.atomic():
                self._reload_bans()
                self._save_figures()
            asyncio.get_running_loop().call_later(1, self.tick)

    def _reload_bans(self) -> None:
        version = curation_version(self.config.data)
        if version != self._curation_version:
            curation = Curation.load(self.config.data)
            if self._curation_version is None or curation.page_rules != self._curation.page_rules:
                apply_curation(self.store, curation)
            self._curation, self._curation_version = curation, version

    def _save_figures(self) -> None:
        dispatcher = self.dispatcher
        dispatcher.save_sites()
        effort = Effort(
            1, self._progress.seconds, sum(os.times()[:4]), dispatcher.requests, dispatcher.visited
        )
        self.store.history.record_run(self._id, effort)

    def find_more_work(self) -> bool:
        """Call when the queue is empty. Queues stored pages that no link led to, or else ends the passes."""
        with self.commits.atomic():
            for fetch in list(self.dispatcher.pages_in_flight.values()):
                self.abandon(fetch, "it never reached the saving pipeline")
            if self.stays_open:
                return self.fetcher.has_work()
            for frontier in self.frontiers:
                if frontier.room > 0:
                    frontier.add_known_pages()
                    self.dispatcher.schedule_sites(frontier)
            if not self.dispatcher.host_queue and not self._is_over:
                for frontier in self.frontiers:
                    guard_refresh(self.store, frontier, confirmed=frontier.confirms_removals)
                mark_private_sites(self.store)  # redirects may have changed what a seed covers
                self._is_over = True
        return self.fetcher.has_work()

    def abandon(self, fetch: FetchItem, detail: str) -> None:
        """End a fetch that a user's component has lost, or failed on."""
        if isinstance(fetch, PageFetch) and fetch.url in self.pending:
            with self.commits.atomic():
                self.pending.pop(fetch.url).skip("error", detail)
        else:
            self.fetcher.fail(fetch, FetchError("error", detail))

    def close(self) -> None:
        """Call after the index is finished, because a pass that has ended is not resumed."""
        with self.commits.atomic():
            self._save_figures()
            self._close_passes()
        self.commits.close()
        self._resources.close()

    def _close_passes(self) -> None:
        dead, troubles, had_pages = SiteOutcomes.of(self.dispatcher.sites.values())
        stranded = [each for each in self.frontiers if each.url_filter.has_every_seed_on(dead)]
        for frontier in self.frontiers:
            close_pass(self.store, frontier, is_over=self._is_over, is_stranded=frontier in stranded)
        collect_garbage(self.store)
        is_cut_off = stranded == self.frontiers and not had_pages
        pass_ids = [each.id for each in self.frontiers]
        self.summary = Summary(self.store, pass_ids, self._progress.seconds, troubles, is_cut_off)
