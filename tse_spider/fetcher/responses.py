"""What each answer to a request for a page means for the store and the frontier.

Every way out hands the ticket back. Call the methods inside a transaction of the store, so that a page, its
links and the end of its visit are committed together.
"""

import time
from math import ceil

from scrapy.http import Response

from tse_spider.crawl.config import Assignment
from tse_spider.extract import filetype_of, robots_directives
from tse_spider.fetcher.dispatcher import Dispatcher
from tse_spider.fetcher.errors import Trouble, trouble_of_status
from tse_spider.fetcher.fetch_item import PageTicket
from tse_spider.fetcher.headers import header, location_of, robots_tags
from tse_spider.fetcher.redirects import record_redirect
from tse_spider.fetcher.site import FIRST_BACK_OFF
from tse_spider.fetcher.soft_errors import is_notice
from tse_spider.frontier.queue import AFTER_THE_REST
from tse_spider.frontier.removals import EVIDENCE, doubt
from tse_spider.frontier.visit import Role, State
from tse_spider.items import PageItem
from tse_spider.protocols.sitemaps import Sitemap, read_sitemap
from tse_spider.protocols.urls import origin
from tse_spider.store import Store
from tse_spider.store.pages import Original
from tse_spider.store.url_status import Kind, fate_of

MAX_COOKIE_SOURCES = 16  # for each site
_REDIRECTS = {301: "moved", 308: "moved", 302: "redirect", 303: "redirect", 307: "redirect"}


class Answers:
    def __init__(self, store: Store, dispatcher: Dispatcher, assignment: Assignment) -> None:
        self._store = store
        self._dispatcher = dispatcher
        self._assignment = assignment

    def receive(self, ticket: PageTicket, response: Response) -> None:
        """Settle the visit, unless the response holds a page for the spider to parse."""
        self._note_cookies(ticket, response)
        if response.status in _REDIRECTS:
            target = location_of(response, ticket.url)
            self.redirect(ticket, target, _REDIRECTS[response.status], "Set-Cookie" in response.headers)
        elif response.status == 304 and ticket.holding:
            self._unchanged(ticket, response)
        elif response.status not in (200, 203):
            self.fail(ticket, trouble_of_status(response))
        elif ticket.visit.role != Role.PAGE and (sitemap := read_sitemap(ticket.url, response.body)):
            self._sitemap(ticket, sitemap)
        elif ticket.visit.role == Role.SITEMAP and not ticket.frontier.terms.scope.holds(ticket.url):
            self.fail(ticket, Trouble("content-type", "it is named as a sitemap, and is not one"))
        elif filetype_of(ticket.url, header(response, "Content-Type")) is None:
            self.fail(ticket, Trouble("content-type", header(response, "Content-Type")[:100]))
        else:
            ticket.original = Original(response.body, self._harmless_headers(response))

    def _note_cookies(self, ticket: PageTicket, response: Response) -> None:
        """Cookies end with the run, so one that resumes the pass asks the same URLs for them first."""
        site, sources = ticket.site, ticket.site.cookie_sources
        for cookie in response.headers.getlist("Set-Cookie"):
            name = cookie.partition(b"=")[0].decode("latin-1")
            if name not in sources and len(sources) < MAX_COOKIE_SOURCES:
                sources[name] = ticket.url
                self._store.sites.set_cookie_sources(site.id, site.pass_id, sources)

    def _harmless_headers(self, response: Response) -> list[tuple[str, str]]:
        """Without cookies, or any that echo a --header value."""
        secrets = [value for value in self._assignment.headers.values() if len(value) > 3]
        return [
            (name.decode("latin-1"), value)
            for name, values in response.headers.items()
            for value in (each.decode("latin-1") for each in values)
            if name != b"Set-Cookie" and not any(secret in value for secret in secrets)
        ]

    def screen(self, ticket: PageTicket, item: PageItem) -> None:
        """Settle the visit, unless the item is one for the pipelines."""
        if item.refresh and item.refresh != item.url and item.has_little_text:
            self.redirect(ticket, item.refresh, "moved")
        elif ticket.holding and not ticket.holding.login_wall and item.is_login_wall:
            self.fail(ticket, Trouble("login", "a login form stands in its place"))
        elif item.noindex:
            self.pass_over(ticket, item, "noindex")

    def save(self, ticket: PageTicket, item: PageItem) -> None:
        assert ticket.original is not None
        if self._became_a_lookalike(ticket, item):
            doubt(self._store, ticket.frontier, ticket.visit.id, item.fingerprint)
            self._follow_links_only(ticket, item, "duplicate", "it now shows another URL's content")
        elif not self._assignment.confirms_removals and is_notice(self._store.pages, ticket, item):
            self.fail(ticket, Trouble("notice", item.title[:100]))
        else:
            change = self._store.pages.save(item, ticket.original)
            self._succeed(ticket, *(() if change == "duplicate" else ("stored", change)))

    def _became_a_lookalike(self, ticket: PageTicket, item: PageItem) -> bool:
        """Whether a page gave up its content for one that this pass has met elsewhere, as in an outage."""
        pages, holding = self._store.pages, ticket.holding
        if not holding or holding.imported or pages.content_with(item.fingerprint) in (None, holding.content):
            return False
        keeper = self._store.urls.ids[pages.keeper_of(item.fingerprint) or item.url]
        return ticket.frontier.queue.state(keeper) == State.LINKING

    def pass_over(self, ticket: PageTicket, item: PageItem, fate: str, detail: str = "") -> None:
        """The page is not to be stored, but its links are followed."""
        if fate in EVIDENCE:
            doubt(self._store, ticket.frontier, ticket.visit.id)
        self._follow_links_only(ticket, item, fate, detail)

    def _follow_links_only(self, ticket: PageTicket, item: PageItem, fate: str, detail: str) -> None:
        self._store.pages.distrust(ticket.visit.id)  # its stored links are no longer those of its stored copy
        self._store.links.save_page(item)
        self._store.urls.set_fate(ticket.visit.id, fate, detail)
        self._succeed(ticket)

    def _unchanged(self, ticket: PageTicket, response: Response) -> None:
        assert ticket.holding is not None
        is_restricted = any(robots_directives(robots_tags(response)))
        if is_restricted and not ticket.visit.tries:  # that may be new, so ask for the page in full
            self._store.pages.distrust(ticket.visit.id)
            ticket.frontier.queue.try_again(ticket.visit, 0)
            self._dispatcher.release(ticket)
            return
        self._store.urls.confirm(ticket.visit.id)
        self._succeed(ticket, *(("stored", "unchanged") if ticket.holding.kept else ()))

    def _sitemap(self, ticket: PageTicket, sitemap: Sitemap) -> None:
        frontier, visit = ticket.frontier, ticket.visit
        self._store.links.save_sitemap(visit.id, sitemap.pages, sitemap.sitemaps)
        note = f"{sitemap.left_out} entries past the limit were left out" if sitemap.left_out else ""
        self._store.urls.set_fate(visit.id, "sitemap", note)
        seed = self._store.urls.record(frontier.terms.seeds[visit.seed])
        is_from_seed = visit.role == Role.SEED or (seed and seed.fate == "sitemap")
        if is_from_seed and sitemap.pages and not any(map(frontier.terms.scope.holds, sitemap.pages)):
            # A seed such as /sitemaps/pages.xml says nothing about where its pages are.
            frontier.set_roots(
                visit.seed, sorted({*frontier.terms.roots[visit.seed], f"{origin(visit.url)}/"})
            )
        ticket.site.answered(ticket.started)
        self._end(ticket, State.LINKING)

    def redirect(self, ticket: PageTicket, target: str | None, fate: str, sets_cookie: bool = False) -> None:
        if target is None:
            self.fail(ticket, Trouble("bad-redirect", ""))
            return
        ticket.site.answered(ticket.started)
        record_redirect(self._store, ticket, target, fate, sets_cookie=sets_cookie)
        self._dispatcher.release(ticket)

    def fail(self, ticket: PageTicket, trouble: Trouble) -> None:
        site, frontier, visit = ticket.site, ticket.frontier, ticket.visit
        self._store.urls.set_fate(visit.id, trouble.fate, trouble.detail)
        if trouble.backs_off:
            gives_up = site.strike(ticket.started, trouble.retry_after, self._assignment.patience)
        else:
            site.answered(ticket.started)
            gives_up = bool(ticket.holding) and site.miss() and not self._assignment.confirms_removals
        if visit.tries < ceil(trouble.retries * self._assignment.retries):
            frontier.queue.try_again(visit, AFTER_THE_REST + visit.tries)
            if frontier.queue.lengths[site.id] == 1:  # no other URL stands between this try and the next
                site.host.not_before = max(site.host.not_before, time.monotonic() + FIRST_BACK_OFF)
        else:
            if trouble.fate in EVIDENCE:
                doubt(self._store, frontier, visit.id)
            if not ticket.holding:
                self._store.links.remove(visit.id)
            may_pass = fate_of(trouble.fate).kind is Kind.FAILED
            frontier.settle(visit, State.POSTPONED if may_pass else State.DEAD_END)
        if gives_up:
            self._dispatcher.give_up(site, "site-down", f"request after request failed: {trouble.detail}")
        self._dispatcher.release(ticket)

    def _succeed(self, ticket: PageTicket, *counts: str) -> None:
        ticket.site.last_good = ticket.url
        ticket.site.answered(ticket.started)
        ticket.frontier.count("reached", *counts)
        self._end(ticket, State.LINKING)

    def _end(self, ticket: PageTicket, state: State) -> None:
        ticket.frontier.settle(ticket.visit, state)
        self._dispatcher.release(ticket)
