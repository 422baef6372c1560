"""Applies the response to a page request to the store and the frontier.

Call the methods inside a transaction, so that a page, its links and the end of its visit commit together.
Each method releases the fetch, unless its docstring says when it does not.
"""

import time
from math import ceil

from scrapy.http import Response

from tse_spider.extract.actions import ActionSign, Certainty
from tse_spider.fetcher.dispatcher import Dispatcher
from tse_spider.fetcher.errors import FetchError, error_of_status
from tse_spider.fetcher.fetch_item import PageFetch
from tse_spider.fetcher.headers import all_headers, format_announced, header, location_of, robots_tags
from tse_spider.fetcher.login_check import check_login
from tse_spider.fetcher.redirects import record_redirect
from tse_spider.fetcher.site import FIRST_BACK_OFF
from tse_spider.frontier.listener import Validators
from tse_spider.frontier.refresh_guard import save_or_stage
from tse_spider.items import PageItem
from tse_spider.options import RunOptions
from tse_spider.protocols.directives import robots_directives
from tse_spider.protocols.sitemaps import Sitemap, read_sitemap
from tse_spider.protocols.urls import origin
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse
from tse_spider.store.queue import AFTER_THE_REST
from tse_spider.store.url_status import StatusGroup, describe_status
from tse_spider.store.visit import Role, State

MAX_COOKIE_SOURCES = 16  # for each site
_CLEARS_LOGIN = ActionSign(Certainty.CLEAR, "its response cleared the cookie of the login")
_REDIRECTS = {301: "moved", 308: "moved", 302: "redirect", 303: "redirect", 307: "redirect"}


class ResponseHandler:
    def __init__(self, store: Store, dispatcher: Dispatcher, config: RunOptions) -> None:
        self._store = store
        self._dispatcher = dispatcher
        self._config = config

    def receive(self, fetch: PageFetch, response: Response) -> None:
        """End the visit, unless the response holds a page for the spider to parse."""
        if fetch.logs_out and not fetch.page_meta and fetch.visit.role == Role.PAGE:
            self._store.links.actions.add(fetch.visit.id, fetch.visit.id, _CLEARS_LOGIN)
            self.fail(fetch, FetchError("action", _CLEARS_LOGIN.description))
            return
        self._note_cookies(fetch, response)
        if response.status in _REDIRECTS:
            target = location_of(response, fetch.url)
            self.redirect(fetch, target, _REDIRECTS[response.status], "Set-Cookie" in response.headers)
        elif response.status == 304 and fetch.page_meta:
            self._unchanged(fetch, response)
        elif response.status == 304 and fetch.frontier.listener.validators(fetch.visit):
            fetch.site.record_response(fetch.started)
            self._store.urls.set_url_status(fetch.visit.id, "sitemap")
            self._end(fetch, State.DEAD_END)
        elif response.status not in (200, 203):
            self.fail(fetch, error_of_status(response))
        elif fetch.visit.role != Role.PAGE and (sitemap := read_sitemap(fetch.url, response.body)):
            raw = RawResponse(b"", all_headers(response))
            validators = Validators(raw.header("etag"), raw.last_modified())
            fetch.frontier.listener.sitemap_read(fetch.visit, sitemap, validators)
            self._sitemap(fetch, sitemap)
        elif fetch.visit.role == Role.SITEMAP and not fetch.frontier.url_filter.scope.holds(fetch.url):
            self.fail(fetch, FetchError("content-type", "it is named as a sitemap, and is not one"))
        elif format_announced(fetch.url, response.headers) is None:
            self.fail(fetch, FetchError("content-type", header(response, "Content-Type")[:100]))
        else:
            headers = [pair for pair in all_headers(response) if pair[0].lower() != "set-cookie"]
            fetch.raw = RawResponse(response.body, headers)

    def _note_cookies(self, fetch: PageFetch, response: Response) -> None:
        """Record which URL set each cookie. Cookies are not stored, so a resumed run requests those first."""
        site, sources = fetch.site, fetch.site.cookie_sources
        for cookie in response.headers.getlist("Set-Cookie"):
            name = cookie.partition(b"=")[0].decode("latin-1")
            if name not in sources and len(sources) < MAX_COOKIE_SOURCES:
                sources[name] = fetch.url
                self._store.sites.set_cookie_sources(site.id, site.pass_id, sources)

    def filter_item(self, fetch: PageFetch, item: PageItem) -> None:
        """End the visit, unless the item is one for the pipelines."""
        if item.refresh and item.refresh != item.url and item.has_little_text:
            self.redirect(fetch, item.refresh, "moved")
        elif fetch.page_meta and not fetch.page_meta.login_wall and item.is_login_wall:
            self.fail(fetch, FetchError("login", "a login form stands in its place"))
        elif item.not_found:
            self.fail(fetch, FetchError("not-found", "the page says so, with status 200"))
        elif item.noindex:
            self.skip_page(fetch, item, "login" if item.is_login_wall else "noindex")

    def save(self, fetch: PageFetch, item: PageItem) -> None:
        assert fetch.raw is not None
        change = save_or_stage(self._store, fetch.frontier, fetch.visit.seed, item, fetch.raw)
        if change in ("changed", None):
            fetch.frontier.listener.page_changed(fetch.visit)
        self._succeed(
            fetch, *(() if change == "duplicate" else ("stored", change) if change else ("stored",))
        )

    def skip_page(self, fetch: PageFetch, item: PageItem, status: str, detail: str = "") -> None:
        """Follow the item's links without storing it. A stored copy stays until the pass ends."""
        if fetch.page_meta:
            self._store.refresh.stage(fetch.frontier.id, fetch.visit.id, item, None)
        else:
            self._store.links.save_page(item)
        self._store.urls.set_url_status(fetch.visit.id, status, detail)
        self._succeed(fetch)

    def _unchanged(self, fetch: PageFetch, response: Response) -> None:
        assert fetch.page_meta is not None
        if self._has_new_directives(fetch, response) and not fetch.visit.tries:  # ask for the page in full
            self._store.pages.clear_validators(fetch.visit.id)
            fetch.frontier.queue.try_again(fetch.visit, 0)
            self._dispatcher.release(fetch)
            return
        self._store.urls.confirm(fetch.visit.id)
        self._succeed(fetch, *(("stored", "unchanged") if fetch.page_meta.is_canonical else ()))

    def _has_new_directives(self, fetch: PageFetch, response: Response) -> bool:
        """Whether a 304 has X-Robots-Tag headers that say something other than the stored ones do."""
        if not (tags := robots_tags(response)) or not (page := self._store.pages.at(fetch.visit.id)):
            return False
        stored = [value for name, value in page.raw.headers if name.lower() == "x-robots-tag"]
        return robots_directives(tags) != robots_directives(stored)

    def _sitemap(self, fetch: PageFetch, sitemap: Sitemap) -> None:
        frontier, visit = fetch.frontier, fetch.visit
        self._store.links.save_sitemap(visit.id, sitemap.pages, sitemap.sitemaps)
        note = f"{sitemap.left_out} entries past the limit were left out" if sitemap.left_out else ""
        self._store.urls.set_url_status(visit.id, "sitemap", note)
        seed = self._store.urls.record(frontier.url_filter.seeds[visit.seed])
        is_from_seed = visit.role == Role.SEED or (seed and seed.status == "sitemap")
        if is_from_seed and sitemap.pages and not any(map(frontier.url_filter.scope.holds, sitemap.pages)):
            # A seed such as /sitemaps/pages.xml says nothing about where its pages are.
            frontier.set_roots(
                visit.seed, sorted({*frontier.url_filter.roots[visit.seed], f"{origin(visit.url)}/"})
            )
        fetch.site.record_response(fetch.started)
        self._end(fetch, State.LINKING)

    def redirect(self, fetch: PageFetch, target: str | None, status: str, sets_cookie: bool = False) -> None:
        if target is None:
            self.fail(fetch, FetchError("bad-redirect", ""))
            return
        fetch.site.record_response(fetch.started)
        record_redirect(self._store, fetch, target, status, sets_cookie=sets_cookie)
        check_login(self._store, fetch, is_refused=status == "redirect")
        self._dispatcher.release(fetch)

    def fail(self, fetch: PageFetch, error: FetchError) -> None:
        site, frontier, visit = fetch.site, fetch.frontier, fetch.visit
        self._store.urls.set_url_status(visit.id, error.status, error.detail)
        if error.backs_off:
            gives_up = site.record_failure(fetch.started, error.retry_after, self._config.give_up_after)
        else:
            site.record_response(fetch.started)
            gives_up = bool(fetch.page_meta) and site.record_miss() and not frontier.confirms_removals
        if self._config.retries_enabled and visit.tries < ceil(error.retries * self._config.retries):
            frontier.queue.try_again(visit, AFTER_THE_REST + visit.tries)
            if frontier.queue.lengths[site.id] == 1:  # the retry would otherwise follow at once
                site.host.not_before = max(site.host.not_before, time.monotonic() + FIRST_BACK_OFF)
        else:
            if not fetch.page_meta:
                self._store.links.remove(visit.id)
            is_temporary = describe_status(error.status).kind is StatusGroup.FAILED
            frontier.mark_done(visit, State.POSTPONED if is_temporary else State.DEAD_END)
            check_login(self._store, fetch, is_refused=error.status == "login")
        if error.ends_login:
            frontier.count("login_failed")
            self._dispatcher.give_up(site, "login", error.detail)
        elif gives_up:
            self._dispatcher.give_up(site, "site-down", f"request after request failed: {error.detail}")
        self._dispatcher.release(fetch)

    def _succeed(self, fetch: PageFetch, *counts: str) -> None:
        is_login_form = fetch.item is not None and fetch.item.is_login_wall
        if not is_login_form:
            fetch.site.last_good = fetch.url
        fetch.site.record_response(fetch.started)
        if fetch.url != fetch.site.login_check:  # which was counted at its first fetch
            fetch.frontier.count("reached", *counts)
        self._end(fetch, State.LINKING, is_refused=is_login_form)

    def _end(self, fetch: PageFetch, state: State, *, is_refused: bool = False) -> None:
        fetch.frontier.mark_done(fetch.visit, state)
        check_login(self._store, fetch, is_refused=is_refused)
        self._dispatcher.release(fetch)
