"""Handles the responses for robots.txt, by RFC 9309, and for probes."""

from scrapy.http import Response

from tse_spider.extract.actions import Certainty, url_sign
from tse_spider.fetcher.dispatcher import Dispatcher
from tse_spider.fetcher.errors import FetchError, error_of_status
from tse_spider.fetcher.fetch_item import Probe, RobotsFetch
from tse_spider.fetcher.headers import location_of
from tse_spider.fetcher.site import MAX_WAIT
from tse_spider.options import RunOptions
from tse_spider.protocols.directives import PRODUCT_TOKEN
from tse_spider.protocols.robots import MAX_ROBOTS_BYTES, RobotsRules
from tse_spider.protocols.urls import canonical, origin
from tse_spider.store import Store

MAX_ROBOTS_REDIRECTS = 5
MAX_ROBOTS_SITEMAPS = 1000


class RobotsHandler:
    """Call its methods inside a transaction of the store."""

    def __init__(self, store: Store, dispatcher: Dispatcher, options: RunOptions) -> None:
        self._store = store
        self._dispatcher = dispatcher
        self._give_up_after = options.give_up_after
        self._agent = options.robots_agent or PRODUCT_TOKEN

    def receive(self, fetch: RobotsFetch, response: Response) -> None:
        if response.status in (407, 429) or (response.status >= 500 and not fetch.owner.is_own):
            self.fail(fetch, error_of_status(response))
            return
        target = location_of(response, fetch.url) if 300 <= response.status < 400 else None
        sign = url_sign(target) if target else None
        is_action = sign is not None and sign.certainty == Certainty.CLEAR
        if target and not is_action and fetch.redirects < MAX_ROBOTS_REDIRECTS:
            self._follow(fetch, target)
        else:  # a file that is "unavailable" restricts nothing
            body = response.body[: MAX_ROBOTS_BYTES + 1] if 200 <= response.status < 300 else b""
            self._apply_rules(fetch, RobotsRules(body, self._agent))
        self._dispatcher.release(fetch)

    def _follow(self, fetch: RobotsFetch, target: str) -> None:
        owner = fetch.owner
        site = self._dispatcher.site_of(origin(target), owner.pass_id)
        if rejection := self._dispatcher.rejection_of(site):
            self._dispatcher.give_up(
                owner, "robots-unreachable", f"robots.txt redirects to {target}: {rejection[0]}"
            )
            return
        site.host.min_delay = max(site.host.min_delay, owner.host.min_delay)
        self._dispatcher.add_follow_up(RobotsFetch(target, site, owner=owner, redirects=fetch.redirects + 1))

    def _apply_rules(self, fetch: RobotsFetch, rules: RobotsRules) -> None:
        site = fetch.owner
        site.awaits_auxiliary = False
        site.set_rules(rules)
        site.record_response(fetch.started)
        sitemaps = (canonical(sitemap, fetch.url) for sitemap in rules.sitemaps[:MAX_ROBOTS_SITEMAPS])
        self._store.sites.set_sitemaps(site.id, [sitemap for sitemap in sitemaps if sitemap])
        delay = 0 if site.is_own else rules.crawl_delay or 0
        if delay > max(MAX_WAIT, site.host.min_delay):
            self._dispatcher.give_up(
                site, "crawl-delay", f"robots.txt asks for {delay:g} seconds between requests"
            )
        elif delay > site.host.min_delay:
            site.host.min_delay = delay

    def fail(self, fetch: RobotsFetch, error: FetchError) -> None:
        """Record a failure to get robots.txt. Nothing is fetched from the site until a retry succeeds."""
        site = fetch.owner
        site.awaits_auxiliary = False
        is_final = not error.backs_off and not error.retries
        if is_final or site.record_failure(fetch.started, error.retry_after, self._give_up_after):
            if fetch.site is site and error.status in ("unreachable", "tls", "private-address"):
                self._dispatcher.give_up(site, error.status, error.detail)
            else:
                self._dispatcher.give_up(site, "robots-unreachable", f"robots.txt: {error.detail}")
        self._dispatcher.release(fetch)

    def end_probe(self, fetch: Probe, error: FetchError | None) -> None:
        site = fetch.site
        site.awaits_auxiliary = False
        if error is None or not error.backs_off:
            site.record_response(fetch.started)
        elif site.record_failure(fetch.started, error.retry_after, self._give_up_after):
            self._dispatcher.give_up(site, "site-down", error.detail)
        self._dispatcher.release(fetch)
