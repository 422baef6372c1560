"""One run of the crawler, which Scrapy's components share through the spider."""

import asyncio
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from search.errors import TseError
from search.moderation.curation import Curation, curation_version
from tse_spider.crawl.config import CrawlConfig
from tse_spider.crawl.seed_groups import SeedGroup, check_contact, remembered_groups, require_contact
from tse_spider.crawl.summary import Summary
from tse_spider.demo.manual import MANUAL_URL, serve_manual
from tse_spider.fetcher.address_guard import AddressGuard
from tse_spider.fetcher.dispatcher import Dispatcher
from tse_spider.fetcher.responses import ResponseHandler
from tse_spider.fetcher.robots_fetch import RobotsHandler
from tse_spider.fetcher.site import SiteOutcomes
from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.passes import close_pass, open_pass
from tse_spider.frontier.refresh_guard import guard_refresh
from tse_spider.indexing.indexer import Indexer
from tse_spider.protocols.urls import host, origin
from tse_spider.store import STORE_FILE, Store
from tse_spider.store.garbage import collect_garbage
from tse_spider.store.history import Effort, Pass


class Run:
    """Holds the data directory until `close`. With no groups, it crawls the remembered ones."""

    indexer_type = Indexer

    def __init__(self, config: CrawlConfig, groups: list[SeedGroup], stop: Callable[[], None]) -> None:
        self.config = config
        self.failure: TseError | None = None
        self.summary: Summary | None = None
        self._stop = stop
        self._began = time.monotonic()
        self._is_over = False
        self._is_closed = False
        self._curation = Curation()
        self._curation_version: object = None
        if not (config.data / STORE_FILE).exists():  # refuse a wrong call before making the directory
            require_contact(groups or remembered_groups(config, []), config.contact)
        with ExitStack() as resources:
            self.store = resources.enter_context(Store(config.data, create=True))
            groups = groups or remembered_groups(config, self.store.history.passes())
            self.contact = config.contact or self.store.fact("contact")
            check_contact(groups, self.contact)
            if any(seed.startswith(MANUAL_URL) for group in groups for seed in group.seeds):
                resources.enter_context(serve_manual())
            self.indexer = resources.enter_context(self.indexer_type(self.store))
            with self.store.transaction():
                self._reload_bans()
                self._begin(groups)
            self._resources = resources.pop_all()

    def _begin(self, groups: list[SeedGroup]) -> None:
        store, config = self.store, self.config
        store.set_fact("contact", self.contact)
        store.sites.shift_ready_times(min(0, time.time() - store.history.last_activity()))
        passes = store.history.passes()
        self.frontiers = self._open_passes(groups, passes)
        self.resumes = not {each.id for each in passes}.isdisjoint(frontier.id for frontier in self.frontiers)
        self._id = store.history.begin_run(each.id for each in self.frontiers)
        self.guard = AddressGuard()
        for group in groups:
            for seed in group.seeds:
                self.guard.add_seed_host(host(seed))
        self.private_origins = {
            origin(url) for seeds, options in groups if options.needs_headers for url in seeds
        }
        self.dispatcher = Dispatcher(
            store,
            self.frontiers,
            self.guard,
            lambda url: self._curation.is_banned(url),
            replace(config, contact=self.contact),
            after_kill=any(each.status in ("running", "interrupted") for each in passes),
        )
        self.responses = ResponseHandler(store, self.dispatcher, config)
        self.robots_handler = RobotsHandler(store, self.dispatcher, config.give_up_after)
        for frontier in self.frontiers:
            self.dispatcher.schedule_sites(frontier)

    def _open_passes(self, groups: list[SeedGroup], passes: list[Pass]) -> Sequence[Frontier]:
        job = self.config.job()
        return [open_pass(self.store, *group, job, passes) for group in groups]

    @contextmanager
    def step(self) -> Iterator[None]:
        """Changes that stand or fall together. Those of one turn of the event loop share a commit.

        If a step fails, memory is ahead of the store: the run stops and commits no more.
        """
        try:
            if not self.store.db.in_transaction:
                self.store.db.execute("BEGIN")
                asyncio.get_running_loop().call_soon(self.commit)
            yield
        except sqlite3.Error as error:
            self.abort(self.store.explained(error))
        except Exception as error:
            is_news = self.failure is None
            self.abort(error)
            if is_news and not isinstance(error, TseError):
                raise

    def commit(self) -> None:
        if not self._is_closed:
            end = self.store.db.rollback if self.failure else self.store.db.commit
            try:
                end()
            except sqlite3.Error as error:
                self.abort(self.store.explained(error))

    def abort(self, error: Exception) -> None:
        if self.failure is None:
            advice = "; once that is fixed, the same command resumes" * isinstance(error, OSError)
            self.failure = (
                error if isinstance(error, TseError) else TseError(f"the crawl stopped: {error}{advice}")
            )
            self._stop()

    def tick(self) -> None:
        """Call about once a second."""
        with self.step():
            self._reload_bans()
            self._save_figures()

    def _reload_bans(self) -> None:
        version = curation_version(self.config.data)
        if version != self._curation_version:
            curation = Curation.load(self.config.data)
            if self._curation_version is None or curation.bans != self._curation.bans:
                self.store.pages.apply_bans(curation)
            self._curation, self._curation_version = curation, version

    def _save_figures(self) -> None:
        dispatcher = self.dispatcher
        dispatcher.save_sites()
        effort = Effort(1, self.seconds, sum(os.times()[:4]), dispatcher.requests, dispatcher.visited)
        self.store.history.record_run(self._id, effort)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def find_more_work(self) -> bool:
        """Call when nothing is left to fetch. If there is no more, the passes are over."""
        with self.step():
            self._settle_lost_items()
            for frontier in self.frontiers:
                if frontier.room > 0:
                    frontier.add_known_pages()
                    self.dispatcher.schedule_sites(frontier)
            if not self.dispatcher.host_queue and not self._is_over:
                for frontier in self.frontiers:
                    guard_refresh(self.store, frontier, confirmed=self.config.confirm_removals)
                self._is_over = True
        return bool(self.dispatcher.host_queue) and not self.failure

    def _settle_lost_items(self) -> None:
        for fetch in list(self.dispatcher.pages_in_flight.values()):
            if fetch.item:  # a component of the user's own took it on the way
                self.responses.skip_page(fetch, fetch.item, "error", "it never reached the saving pipeline")

    def close(self) -> None:
        """Call once the index is finished: a pass that is marked as over would be refreshed, not resumed."""
        with self.step():
            self._save_figures()
            self._close_passes()
        self.commit()
        self._is_closed = True
        self._resources.close()

    def _close_passes(self) -> None:
        dead, troubles, had_answers = SiteOutcomes.of(self.dispatcher.sites.values())
        stranded = [each for each in self.frontiers if each.url_filter.has_every_seed_on(dead)]
        for frontier in self.frontiers:
            close_pass(self.store, frontier, is_over=self._is_over, is_stranded=frontier in stranded)
        collect_garbage(self.store)
        is_cut_off = stranded == self.frontiers and not had_answers
        pass_ids = [each.id for each in self.frontiers]
        self.summary = Summary(self.store, pass_ids, self.seconds, troubles, is_cut_off)
