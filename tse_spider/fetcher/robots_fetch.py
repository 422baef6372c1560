"""The answers to requests that are not for pages: robots.txt, by RFC 9309, and probes."""

from scrapy.http import Response

from tse_spider.fetcher.dispatcher import Dispatcher
from tse_spider.fetcher.errors import Trouble, trouble_of_status
from tse_spider.fetcher.fetch_item import Probe, RobotsTicket
from tse_spider.fetcher.headers import location_of
from tse_spider.fetcher.site import MAX_WAIT
from tse_spider.protocols.robots import MAX_ROBOTS_BYTES, RobotsRules
from tse_spider.protocols.urls import canonical, origin
from tse_spider.store import Store

MAX_ROBOTS_REDIRECTS = 5
MAX_ROBOTS_SITEMAPS = 1000


class Errands:
    """Call its methods inside a transaction of the store."""

    def __init__(self, store: Store, dispatcher: Dispatcher, patience: float) -> None:
        self._store = store
        self._dispatcher = dispatcher
        self._patience = patience

    def robots_answered(self, ticket: RobotsTicket, response: Response) -> None:
        if response.status >= 500 or response.status == 429:
            self.robots_failed(ticket, trouble_of_status(response))
            return
        target = location_of(response, ticket.url) if 300 <= response.status < 400 else None
        if target and ticket.redirects < MAX_ROBOTS_REDIRECTS:
            self._follow(ticket, target)
        else:  # a file that is "unavailable" restricts nothing
            body = response.body[: MAX_ROBOTS_BYTES + 1] if 200 <= response.status < 300 else b""
            self._adopt(ticket, RobotsRules(body))
        self._dispatcher.release(ticket)

    def _follow(self, ticket: RobotsTicket, target: str) -> None:
        owner = ticket.owner
        site = self._dispatcher.site_of(origin(target), owner.pass_id)
        if barrier := self._dispatcher.barrier(site):
            self._dispatcher.give_up(
                owner, "robots-unreachable", f"robots.txt redirects to {target}: {barrier[0]}"
            )
            return
        site.host.floor = max(site.host.floor, owner.host.floor)
        self._dispatcher.add_errand(RobotsTicket(target, site, owner=owner, redirects=ticket.redirects + 1))

    def _adopt(self, ticket: RobotsTicket, rules: RobotsRules) -> None:
        site = ticket.owner
        site.is_asked = False
        site.adopt(rules)
        site.answered(ticket.started)
        sitemaps = (canonical(sitemap, ticket.url) for sitemap in rules.sitemaps[:MAX_ROBOTS_SITEMAPS])
        self._store.sites.set_sitemaps(site.id, [sitemap for sitemap in sitemaps if sitemap])
        delay = rules.crawl_delay or 0
        if delay > max(MAX_WAIT, site.host.floor):
            self._dispatcher.give_up(
                site, "crawl-delay", f"robots.txt asks for {delay:g} seconds between requests"
            )
        elif delay > site.host.floor:
            site.host.floor = delay

    def robots_failed(self, ticket: RobotsTicket, trouble: Trouble) -> None:
        """Nothing else is fetched from the site until a later try succeeds."""
        site = ticket.owner
        site.is_asked = False
        is_final = not trouble.backs_off and not trouble.retries
        if is_final or site.strike(ticket.started, trouble.retry_after, self._patience):
            if ticket.site is site and trouble.fate in ("unreachable", "tls", "private-address"):
                self._dispatcher.give_up(site, trouble.fate, trouble.detail)
            else:
                self._dispatcher.give_up(site, "robots-unreachable", f"robots.txt: {trouble.detail}")
        self._dispatcher.release(ticket)

    def probed(self, ticket: Probe, trouble: Trouble | None) -> None:
        site = ticket.site
        site.is_asked = False
        if trouble is None or not trouble.backs_off:
            site.answered(ticket.started)
        elif site.strike(ticket.started, trouble.retry_after, self._patience):
            self._dispatcher.give_up(site, "site-down", trouble.detail)
        self._dispatcher.release(ticket)
