"""Chooses the next request: from a host that is due, the first queued URL that may be fetched."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence

from search.common.loopback import is_loopback, literal_address
from tse_spider.fetcher.address_guard import AddressGuard
from tse_spider.fetcher.fetch_item import FetchItem, FileFetch, PageFetch, Probe, RobotsFetch
from tse_spider.fetcher.files import FILES_AT_ONCE
from tse_spider.fetcher.host_queue import HostQueue, HostSlot
from tse_spider.fetcher.site import MAX_RENDERS, MAX_WAIT, Site
from tse_spider.folders.frontier import FolderFrontier
from tse_spider.frontier.frontier import Frontier
from tse_spider.options import RunOptions
from tse_spider.options.parsers import Slot
from tse_spider.protocols.urls import authority, host, origin
from tse_spider.store import Store
from tse_spider.store.pages import PageMeta
from tse_spider.store.visit import Role, State, Visit

# Seconds. The least delay for a remote host that no seed names, whatever --delay says.
THIRD_PARTY_DELAY = 1.0

SiteQueue = tuple[Frontier, Site]  # one pass's queue for one site


class Dispatcher:
    """Hands out fetches and takes them back. Call its methods inside a transaction of the store."""

    def __init__(
        self,
        store: Store,
        frontiers: Sequence[Frontier],
        guard: AddressGuard,
        is_banned: Callable[[str], bool],
        config: RunOptions,
        *,
        after_kill: bool,
    ) -> None:
        self._store = store
        self._frontiers = frontiers
        self._guard = guard
        self.is_banned = is_banned
        self._config = config
        self._after_kill = after_kill
        self.seeds = [url for frontier in frontiers for url in frontier.url_filter.seeds.values()]
        self._seed_hosts: set[str] = set()
        self.add_seed_hosts(self.seeds)
        self._slots = {slot.host: slot for slot in config.slots}
        self._hosts: dict[str, HostSlot] = {}
        self._site_queues: defaultdict[HostSlot, deque[SiteQueue]] = defaultdict(deque)
        self._follow_ups: defaultdict[HostSlot, deque[FetchItem]] = defaultdict(deque)  # they go first
        self._blocked: set[HostSlot] = set()  # due, but waiting for a response from another host
        self._unsaved: set[Site] = set()
        self.host_queue = HostQueue()
        self.sites: dict[int, Site] = {}
        self.pages_in_flight: dict[str, PageFetch] = {}
        self.requests = 0
        self.visited = 0

    def add_seed_hosts(self, seeds: Sequence[str]) -> None:
        for name in map(host, seeds):
            self._seed_hosts.add(name.removeprefix("www."))
            self._guard.add_seed_host(name)

    def drop_site(self, site: Site) -> None:
        """Unless the site is in use, have its next request start afresh, with robots.txt."""
        queues = self._site_queues[site.host]
        is_queued = any(queued is site for _, queued in queues) or self._follow_ups.get(site.host)
        if not (is_queued or site.host.in_flight or site.renders or site.awaits_auxiliary):
            self.save_sites()
            del self.sites[site.id]
            site.host.backoff = 0

    def schedule_sites(self, frontier: Frontier) -> None:
        """Put the sites for which the frontier has new URLs in the host queue."""
        while frontier.queue.woken:
            site = self._site(frontier.queue.woken.pop(), frontier.pass_id)
            if site.is_folder:
                site.host.parallel = FILES_AT_ONCE
            elif rejection := self.admit(frontier, site):
                frontier.queue.postpone_site(site.id, *rejection)
                continue
            if (frontier, site) not in self._site_queues[site.host]:
                self._site_queues[site.host].append((frontier, site))
            self._offer(site.host)

    def admit(self, frontier: Frontier, site: Site) -> tuple[str, str] | None:
        """Set the site's delay for this pass, or return why it must get no request."""
        name = host(f"{site.origin}/")
        if frontier.options.allow_private:
            self._guard.exempt(name)
        if rejection := site.given_up or self.rejection_of(site):
            return rejection
        is_seed_host = is_loopback(name) or name.removeprefix("www.") in self._seed_hosts
        if (delay := self._slot_settings(site.origin).delay) is None:
            delay = max(frontier.options.delay, 0 if is_seed_host else THIRD_PARTY_DELAY)
        site.host.min_delay = max(site.host.min_delay, delay)
        return None

    def _slot_settings(self, origin: str) -> Slot:
        """The site's entry in DOWNLOAD_SLOTS."""
        url = f"{origin}/"
        return self._slots.get(authority(url)) or self._slots.get(host(url)) or Slot("")

    def rejection_of(self, site: Site) -> tuple[str, str] | None:
        """The status and detail for the URLs of a site that must get no request; otherwise None."""
        name = host(f"{site.origin}/")
        if literal_address(name) and not self._guard.allowed(name, [name]):
            return "private-address", ""
        if not self._config.contact and not is_loopback(name):
            return "no-contact", ""
        wait = site.host.not_before - time.monotonic()
        if wait > max(MAX_WAIT, site.record.delay):
            return "site-down", f"its Retry-After asks for no request for {wait / 60:.0f} more minutes"
        return None

    def site_of(self, origin: str, pass_id: int) -> Site:
        return self._site(self._store.sites.ids[origin], pass_id)

    def slot_of(self, url: str) -> HostSlot:
        name = authority(url)
        parallel = self._slot_settings(origin(url)).concurrency or self._config.parallel_requests
        return self._hosts.setdefault(name, HostSlot(name, parallel))

    def _site(self, site_id: int, pass_id: int) -> Site:
        if site_id not in self.sites:
            origin, record = self._store.sites.load(site_id, pass_id)
            slot = self.slot_of(f"{origin}/")
            # A run that was killed may have sent a request that it never recorded.
            wait = max(record.ready_at - time.time(), record.delay if self._after_kill else 0)
            slot.not_before = max(slot.not_before, time.monotonic() + wait)
            site = self.sites[site_id] = Site(site_id, origin, slot, pass_id, record)
            site.cookie_sources = self._store.sites.cookie_sources(site_id, pass_id)
            site.lost_cookies = list(dict.fromkeys(site.cookie_sources.values()))
        return self.sites[site_id]

    def delay_site(self, url: str, pass_id: int, seconds: float) -> None:
        """Obey the Retry-After of a redirect to this URL."""
        site = self.site_of(origin(url), pass_id)
        site.host.not_before = max(site.host.not_before, time.monotonic() + seconds)
        self._unsaved.add(site)
        if seconds > MAX_WAIT and (rejection := self.rejection_of(site)):
            self.give_up(site, *rejection)

    def add_follow_up(self, fetch: FetchItem) -> None:
        self._follow_ups[fetch.site.host].append(fetch)
        self._offer(fetch.site.host)

    def requeue(self, fetch: FetchItem) -> None:
        """The fetch stays open, and is handed out again when its host is next due."""
        self._free_host(fetch)
        fetch.was_sent = False
        self.add_follow_up(fetch)

    def next_fetch(self) -> FetchItem | None:
        now = time.monotonic()
        while due := self.host_queue.pop(now):
            if fetch := self._fetch_from(due):
                self._start(fetch)
                self._offer(due)
                return fetch
            self._blocked.add(due)
        return None

    def _fetch_from(self, due: HostSlot) -> FetchItem | None:
        if follow_ups := self._follow_ups.get(due):
            return follow_ups.popleft()
        queues = self._site_queues[due]
        for _ in range(len(queues)):
            queues.rotate(-1)
            if fetch := self._fetch_in(*queues[-1]):
                return fetch
        return None

    def _fetch_in(self, frontier: Frontier, site: Site) -> FetchItem | None:
        if site.awaits_auxiliary or frontier.in_flight >= frontier.room or site.renders >= MAX_RENDERS:
            return None
        while visit := frontier.queue.next(site.id, self.pages_in_flight):
            if self.is_banned(visit.url) or (
                isinstance(frontier, FolderFrontier) and self.is_banned(frontier.file_url(visit))
            ):
                self._store.urls.set_url_status(visit.id, "banned")
                frontier.mark_done(visit, State.POSTPONED)
            elif isinstance(frontier, FolderFrontier):
                page_meta = self._store.pages.page_meta(visit.id)
                return FileFetch(visit.url, site, frontier=frontier, visit=visit, page_meta=page_meta)
            elif frontier.refuse_if_action(visit):
                continue
            elif auxiliary := self._auxiliary_fetch(frontier, site, visit):
                site.awaits_auxiliary = True
                return auxiliary
            elif self._may_fetch(frontier, site, visit):
                page_meta = self._store.pages.page_meta(visit.id)
                if page_meta and (frontier.full or _needs_body(frontier, page_meta)):
                    page_meta = page_meta._replace(etag="", last_modified="")
                return PageFetch(visit.url, site, frontier=frontier, visit=visit, page_meta=page_meta)
        return None

    def _auxiliary_fetch(self, frontier: Frontier, site: Site, visit: Visit) -> FetchItem | None:
        """A request that must come before the site's next page: robots.txt, or a probe."""
        if self._config.obeys_robots and site.rules_expire < time.monotonic():
            site.is_own = frontier.url_filter.ignores_robots(visit.url)
            return RobotsFetch(f"{site.origin}/robots.txt", site, owner=site)
        while site.lost_cookies:
            url = site.lost_cookies.pop(0)
            again = visit._replace(id=self._store.urls.ids[url], url=url, role=Role.PAGE)
            if self.allows(frontier, site, url) and not (
                self.is_banned(url) or frontier.url_filter.action(again)
            ):
                return Probe(url, site)
        return Probe(site.last_good, site) if site.last_good and site.needs_probe else None

    def allows(self, frontier: Frontier, site: Site, url: str) -> bool:
        return frontier.url_filter.ignores_robots(url) or site.allows(url)

    def _may_fetch(self, frontier: Frontier, site: Site, visit: Visit) -> bool:
        """Obey robots.txt: end the visit if its URL is disallowed."""
        if visit.role == Role.SEED:
            frontier.add_sitemaps(visit)
        if self.allows(frontier, site, visit.url):
            return True
        self._store.urls.set_url_status(visit.id, "robots")
        frontier.mark_done(visit, State.DEAD_END)
        return False

    def _start(self, fetch: FetchItem) -> None:
        site = fetch.site
        fetch.started = now = time.monotonic()
        if isinstance(fetch, PageFetch) and fetch.is_route:
            fetch.is_rendering = True
            site.renders += 1
        else:
            site.record.count_request(None if site.last_start is None else now - site.last_start)
            site.last_start = site.host.last_start = now
            site.host.in_flight += 1
            self.requests += 1
        if isinstance(fetch, PageFetch) and not fetch.replacement:
            self.pages_in_flight[fetch.url] = fetch
            fetch.frontier.in_flight += 1
            self.visited += not fetch.visit.tries

    def _free_host(self, fetch: FetchItem) -> None:
        slot = fetch.site.host
        slot.in_flight -= 1
        if fetch.was_sent or slot.backoff:  # a response from Scrapy's cache needs no gap
            slot.last_end = time.monotonic()

    def begin_render(self, fetch: PageFetch) -> None:
        """The fetch stays open, and its host is free for the requests of its scripts."""
        self._free_host(fetch)
        fetch.is_rendering = True
        fetch.site.renders += 1
        self._offer(fetch.site.host)

    def release(self, fetch: FetchItem) -> None:
        """End a fetch. Every fetch must be released once, or its host stays blocked."""
        fetch.is_open = False
        if fetch.is_rendering:
            fetch.site.renders -= 1
        else:
            self._free_host(fetch)
        self._unsaved.add(fetch.site)
        if isinstance(fetch, PageFetch):
            del self.pages_in_flight[fetch.url]
            fetch.frontier.in_flight -= 1
            self.schedule_sites(fetch.frontier)
        self._blocked.add(fetch.site.host)
        while self._blocked:
            self._offer(self._blocked.pop())

    def _offer(self, slot: HostSlot) -> None:
        queues = self._site_queues[slot]
        for frontier, site in list(queues):
            if site.id not in frontier.queue.lengths or frontier.room <= 0:
                queues.remove((frontier, site))
        if queues or self._follow_ups.get(slot):
            self.host_queue.offer(slot)
        else:
            self.host_queue.withdraw(slot)

    def give_up(self, site: Site, status: str, detail: str) -> None:
        """Postpone the site's remaining URLs to a later run."""
        site.given_up = (status, detail)
        site.record.trouble = detail
        self._unsaved.add(site)
        for frontier in self._frontiers:
            if site.id in frontier.queue.lengths:
                frontier.queue.postpone_site(site.id, status, detail)
        self._offer(site.host)

    def save_sites(self) -> None:
        to_wall_clock = time.time() - time.monotonic()
        while self._unsaved:
            site = self._unsaved.pop()
            site.record.delay = site.host.min_delay
            site.record.ready_at = (
                max(site.host.not_before, site.host.last_end + site.host.min_delay) + to_wall_clock
            )
            self._store.sites.save(site.id, site.pass_id, site.record)


def _needs_body(frontier: Frontier, stored: PageMeta) -> bool:
    """Whether a 304 would not do, because the page may now be rendered or become public.

    A copy that was fetched with credentials becomes public only if the page is sent without them.
    """
    options = frontier.options
    may_render = options.render == "always" or (options.render == "auto" and stored.needs_javascript)
    return may_render or bool(stored.login and not options.is_logged_in)
