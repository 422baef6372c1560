"""The frontier of one pass: which URLs it has reached, and at what depth.

Pages arrive in any order, so a shorter path to a fetched page may be found later. The new depth is then
propagated through the stored links, so final depths are those of a breadth-first search. Call every method
inside a transaction of the store.
"""

from collections import deque
from collections.abc import Iterator

from tse_spider.frontier.listener import FetchListener
from tse_spider.frontier.order import load_order
from tse_spider.frontier.scope import is_same_site, roots_after_redirect
from tse_spider.frontier.superseded import superseded
from tse_spider.frontier.traps import streak_after
from tse_spider.frontier.url_filter import Rejection, UrlFilter
from tse_spider.frontier.views import ViewFilter
from tse_spider.options import CrawlOptions
from tse_spider.protocols.urls import origin
from tse_spider.store import Store
from tse_spider.store.links import ACTION, DOUBTFUL_ACTION, NOFOLLOW, SITEMAP
from tse_spider.store.passes import add_counts, pages_stored
from tse_spider.store.queue import UNREACHED, URGENT, Queue
from tse_spider.store.visit import Role, State, Visit

_LEADS_ON = (State.LINKING, State.REDIRECTING)
_SWEEP_BATCH = 10_000


class Frontier:
    listener = FetchListener()
    full = False  # --full
    confirms_removals = False

    def __init__(
        self, store: Store, pass_id: int, options: CrawlOptions, url_filter: UrlFilter | None = None
    ) -> None:
        self.id = pass_id
        self.pass_id = pass_id  # that its requests count for; a watch has another id
        self.identity = object()  # unlike the id, no later frontier has it
        self.options = options
        self.url_filter = url_filter or UrlFilter(store, pass_id, options)
        self._order = load_order(options.order)
        self.queue = Queue(store, pass_id, self._order.priority)
        self._views = ViewFilter(store, pass_id, self.queue)
        self._store = store
        self.stored = pages_stored(store, pass_id)
        self.in_flight = 0
        self._unfollowed = NOFOLLOW | ACTION | DOUBTFUL_ACTION * options.is_logged_in  # flags of links

    @property
    def room(self) -> float:
        """How many more pages the pass may store."""
        return float("inf") if self.options.max_pages is None else self.options.max_pages - self.stored

    def count(self, *names: str) -> None:
        """Add one to each of these counts of the pass."""
        add_counts(self._store, self.id, dict.fromkeys(names, 1))
        self.stored += "stored" in names

    def add_seeds(self) -> None:
        for seed, url in self.url_filter.seeds.items():
            self.add(Visit(self._store.urls.ids[url], url, seed, 0, Role.SEED), referrer=None)

    def add_sitemaps(self, seed: Visit) -> None:
        """Queue the sitemaps that the robots.txt of a seed's site names."""
        if self.options.depth != 0:
            for url in self._store.sites.sitemaps(self._store.sites.ids[origin(seed.url)]):
                self.add(Visit(self._store.urls.ids[url], url, seed.seed, 0, Role.SITEMAP), seed.id)

    def add(self, visit: Visit, referrer: int | None) -> None:
        if visit.depth < self.queue.depths[visit.id] and self._reach(visit, referrer):
            self._propagate(visit)
            self._views.advance()

    def add_known_pages(self) -> bool:
        """Queue the seeds' pages that no link has led to: only a fetch can tell if they are gone."""
        last = 0
        while visits := [Visit(*row) for row in self._store.refresh.unvisited(self.id, last, _SWEEP_BATCH)]:
            replaced = superseded(self._store, self.id, visits)
            for visit in visits:
                if visit.id in replaced:
                    self._store.refresh.remove(visit.id, withdrawn=False)
                    self._store.urls.set_url_status(visit.id, "unlinked")
                elif rejection := self.url_filter.rejection(visit):
                    self.queue.put(visit, State.REFUSED, None, URGENT + visit.depth)
                    self._record_if_action(visit, rejection)
                else:
                    self.queue.put(visit, State.QUEUED, None, URGENT + visit.depth)
            last = visits[-1].id
        return last > 0

    def mark_done(self, visit: Visit, state: State) -> None:
        """End the visit, and queue the URLs that it links or redirects to."""
        if self.queue.state(visit.id) != State.QUEUED:  # its site was given up while it was being fetched
            self.queue.try_again(visit, 0)
        self.queue.take_out(visit, state)
        self.listener.visit_ended(visit, state)
        self._views.note_done(visit, state)
        if state == State.LINKING and self._order.counts_inlinks:
            targets, flags = self._store.links.targets(visit.id)
            self.queue.count_inlinks(
                {target for target, flag in zip(targets, flags, strict=True) if not flag & NOFOLLOW}
            )
        if state in _LEADS_ON:
            self._propagate(self.queue.visit(visit.id))  # read again: its depth may have shrunk meanwhile
        self._views.advance()

    def refuse_if_action(self, visit: Visit) -> bool:
        """Call just before a fetch: since the URL was queued, a page may have shown it to be an action."""
        if rejection := self.url_filter.action(visit):
            self._record_if_action(visit, rejection)
            self.mark_done(visit, State.REFUSED)
        return rejection is not None

    def _record_if_action(self, visit: Visit, rejection: Rejection) -> None:
        if rejection.status == "action":
            self._store.links.actions.record_refusal(visit.id, rejection.detail)

    def set_roots(self, seed: int, roots: list[str]) -> None:
        """Change a seed's scope, and queue the refused URLs that are now inside it."""
        gained = {origin(root) for root in roots if root not in self.url_filter.roots[seed]}
        self.url_filter.set_roots(seed, roots)
        for site in gained:
            for visit in self.queue.refused_on(site):
                if visit.depth != UNREACHED and not self.url_filter.rejection(visit):
                    self.queue.put(visit, State.QUEUED, State.REFUSED)
                    self._store.urls.suggest_url_status(visit.id, "queued")

    def _propagate(self, start: Visit) -> None:
        pending = deque([start])
        while pending:
            source = pending.popleft()
            pending.extend(visit for visit in self._shorter_paths(source) if self._reach(visit, source.id))

    def _shorter_paths(self, source: Visit) -> Iterator[Visit]:
        """The URLs to which the path through `source` is the shortest so far."""
        if self.queue.state(source.id) == State.REDIRECTING:
            yield from self._redirected(source)
            return
        depths, url_of = self.queue.depths, self._store.urls.url_of
        depth = source.depth + 1
        for target, flag in zip(*self._store.links.targets(source.id), strict=True):
            if flag & SITEMAP:
                if source.depth < depths[target]:
                    yield Visit(
                        target, url_of(target), source.seed, source.depth, Role.SITEMAP, source.redirects + 1
                    )
            elif depth < depths[target] and not flag & self._unfollowed:
                url = url_of(target)
                yield Visit(target, url, source.seed, depth, streak=streak_after(source, url))

    def _redirected(self, source: Visit) -> Iterator[Visit]:
        target = self._store.urls.target_of(source.id)
        if target is None:
            return
        url, role = self._store.urls.url_of(target), source.role
        if role == Role.SEED and is_same_site(source.url, url):
            self.set_roots(
                source.seed, roots_after_redirect(self.url_filter.roots[source.seed], source.url, url)
            )
        elif role == Role.SEED:
            role = Role.PAGE
        if source.depth < self.queue.depths[target]:
            yield source._replace(id=target, url=url, role=role, redirects=source.redirects + 1, tries=0)

    def _reach(self, visit: Visit, referrer: int | None) -> bool:
        """Record the shortest path so far. Returns whether it must be propagated."""
        before = state = self.queue.state(visit.id)
        self.queue.claim(visit, referrer)
        if before == State.DEAD_END and visit.role == Role.SITEMAP:  # it was first taken for a page
            state = State.QUEUED
        if before == State.DEFERRED and visit.role != Role.PAGE:
            state = State.QUEUED
        if state is None or state == State.REFUSED:
            rejection = self.url_filter.rejection(visit)
            state = State.REFUSED if rejection else State.QUEUED
            if not (rejection or self.options.keep_views) and self._views.defers(visit, referrer):
                state = State.DEFERRED
            self._store.urls.suggest_url_status(visit.id, *(rejection[:2] if rejection else ("queued", "")))
            if rejection:
                self._record_if_action(visit, rejection)
            if rejection and rejection.blames_path:
                visit = visit._replace(depth=UNREACHED)
        self.queue.put(visit, state, before, URGENT if visit.role == Role.SEED else None)
        return state in _LEADS_ON
