"""A watch: a few fetches between sweeps, or beside one. It follows redirects, and notes only new links."""

from collections import Counter
from enum import Enum, auto

from tse_spider.freshness.change_log import ChangeLog
from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.refresh_guard import guard_refresh, has_losses
from tse_spider.frontier.url_filter import UrlFilter
from tse_spider.options import CrawlOptions
from tse_spider.store import Store
from tse_spider.store.passes import discard_watch, watch_id
from tse_spider.store.queue import URGENT
from tse_spider.store.visit import Role, State, Visit
from tse_spider.store.watched import PlannedCheck

CONTROL_PAGES = 10  # other pages that must be sound before a watch accepts a loss
_NEIGHBOURS = 2000  # that are read to tell a new page from a new view


class WatchOutcome(Enum):
    SOUND = auto()
    DOWN = auto()
    NEEDS_SWEEP = auto()  # it saw a loss that only the whole site can judge


class Watch(Frontier):
    """Call every method inside a transaction of the store."""

    listener: ChangeLog

    def __init__(self, store: Store, pass_id: int, options: CrawlOptions, refresh: float) -> None:
        discard_watch(store, pass_id)  # that of a run that was killed
        super().__init__(store, watch_id(pass_id), options, UrlFilter(store, pass_id, options))
        self.listener = ChangeLog(store, refresh, self.url_filter.scope.holds, is_sweep=False)
        self.counts = Counter[str]()
        self.fetched = 0
        self.pass_id = pass_id
        self._visits: list[Visit] = []
        self._new_links: list[Visit] = []
        self._controls: list[Visit] | None = None

    @property
    def room(self) -> float:
        return float("inf")

    def count(self, *names: str) -> None:
        self.counts.update(names)

    def add_sitemaps(self, seed: Visit) -> None:
        """They are fetched when the plan names them."""

    def take(self, candidates: list[PlannedCheck], free_pages: float) -> None:
        """Queue the URLs that a sweep would fetch too, and stop watching the others."""
        for visit, referrer, gain in candidates:
            is_new = visit.role == Role.PAGE and not self._store.pages.page_meta(visit.id)
            if self._is_refused(visit) or (is_new and (free_pages < 1 or self._is_view(visit))):
                self._store.watched.remove(visit)
                continue
            free_pages -= is_new
            if is_new or visit.role == Role.SITEMAP:
                self.queue.claim(visit, referrer)
            self._queue(visit, -gain)

    def _queue(self, visit: Visit, priority: float) -> None:
        if self.queue.state(visit.id) is None:
            self.queue.put(visit, State.QUEUED, None, priority)
            self._visits.append(visit)

    def _is_refused(self, visit: Visit) -> bool:
        record = self._store.urls.record(visit.url)
        return not record or record.status in ("forgotten", "view") or bool(self.url_filter.rejection(visit))

    def _is_view(self, visit: Visit) -> bool:
        """Judged by what sweeps did with URLs like it. With a query, a doubt leaves it to a sweep."""
        path, has_query, query = visit.url.partition("?")
        prefix, names = f"{path}?" if has_query else f"{path.rstrip('/').rpartition('/')[0]}/", _names(query)
        alike = Counter(
            status
            for url, status in self._store.watched.outcomes_under(prefix, _NEIGHBOURS)
            if _names(url.partition("?")[2]) == names
        )
        is_view = (alike["view"] > 0 or not alike["stored"]) if query else alike["view"] > alike["stored"]
        if is_view and "&" in query:  # a wiki's feed links to a diff: the page's own URL with more parameters
            own = visit.url.partition("&")[0]
            if (url_id := self._store.urls.find(own)) and self._store.pages.page_meta(url_id):
                self.listener.hint([visit._replace(id=url_id, url=own)], visit.id)
        return is_view and not self.options.keep_views

    def mark_done(self, visit: Visit, state: State) -> None:
        self.fetched += 1 + visit.tries
        super().mark_done(visit, state)
        self.listener.hint(self._new_links, visit.id)
        self._new_links = []

    def _propagate(self, start: Visit) -> None:
        if start.role != Role.SITEMAP or self.queue.state(start.id) == State.REDIRECTING:
            super()._propagate(start)  # the listener reads a sitemap's entries

    def _reach(self, visit: Visit, referrer: int | None) -> bool:
        if referrer and self.queue.state(referrer) == State.REDIRECTING:
            self._visits.append(visit)
            return super()._reach(visit, referrer)
        record = self._store.urls.record(visit.url)
        if record and record.status in ("unvisited", "unlinked") and not self.url_filter.rejection(visit):
            self._new_links.append(visit)
        return False

    def queue_controls(self) -> None:
        """Once the queue is empty. After a loss or a failure, other pages tell if it hit the whole site."""
        if self._controls is None:
            wanted = CONTROL_PAGES if has_losses(self._store, self) else 1 if self._failed() else 0
            seeds = {visit.seed for visit in self._visits} if wanted else ()
            self._controls = [each for seed in seeds for each in self._store.watched.sample(seed, wanted)]
            for visit in self._controls:
                self._queue(visit, URGENT)

    def _failed(self) -> list[Visit]:
        return [visit for visit in self._visits if self.queue.state(visit.id) == State.POSTPONED]

    def finish(self, *, may_lose: bool) -> WatchOutcome:
        """Apply what was fetched. Without `may_lose`, every loss waits for a sweep."""
        store, failed, outcome = self._store, self._failed(), WatchOutcome.SOUND
        records = (store.urls.record(each.url) for each in self._controls or ())
        are_sound = [bool(record and record.status == "stored") for record in records]
        if self.counts["login_failed"] or (failed and not self.counts["reached"] and not any(are_sound)):
            outcome = WatchOutcome.DOWN
        else:
            for visit in failed:  # the fault is this URL's own
                self.listener.visit_ended(visit, State.DEAD_END)
            if has_losses(store, self):
                before = len(store.pages)
                if not (may_lose and all(are_sound)) or guard_refresh(store, self, confirmed=False):
                    outcome = WatchOutcome.NEEDS_SWEEP
                self.counts["removed"] = max(before - len(store.pages), 0)
        discard_watch(store, self.pass_id)
        return outcome


def _names(query: str) -> set[str]:
    return {pair.partition("=")[0] for pair in query.split("&")}
