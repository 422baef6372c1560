"""The fetcher as Scrapy's components use it. Each method is one atomic change to the store."""

import time
from collections.abc import Sequence
from math import inf

from scrapy.http import Response

from tse_spider.fetcher.dispatcher import Dispatcher
from tse_spider.fetcher.errors import FetchError, error_of_status
from tse_spider.fetcher.fetch_item import FetchItem, PageFetch, Probe, ResourceFetch, RobotsFetch
from tse_spider.fetcher.headers import header, location_of, retry_after
from tse_spider.fetcher.responses import ResponseHandler
from tse_spider.fetcher.robots_fetch import RobotsHandler
from tse_spider.frontier.frontier import Frontier
from tse_spider.items import PageItem
from tse_spider.options import RunOptions
from tse_spider.protocols.urls import canonical
from tse_spider.store import Store
from tse_spider.store.group_commit import GroupCommit
from tse_spider.store.visit import Visit


class Fetcher:
    def __init__(
        self,
        store: Store,
        commits: GroupCommit,
        frontiers: Sequence[Frontier],
        dispatcher: Dispatcher,
        options: RunOptions,
    ) -> None:
        self.responses = ResponseHandler(store, dispatcher, options)
        self._robots = RobotsHandler(store, dispatcher, options)
        self._store = store
        self._commits = commits
        self._frontiers = frontiers
        self._dispatcher = dispatcher
        self._follows_redirects = options.follows_redirects

    def has_work(self) -> bool:
        return bool(self._dispatcher.host_queue) and not self._commits.failure

    def next_time(self) -> float:
        """When the next fetch is due, by `time.monotonic`."""
        return self._dispatcher.host_queue.next_time()

    def next_fetch(self) -> FetchItem | None:
        fetch = None
        if self.next_time() <= time.monotonic():
            with self._commits.atomic():
                fetch = self._dispatcher.next_fetch()
        return None if self._commits.failure else fetch

    def add_url(self, url: str, parent: FetchItem | None, depth: int) -> None:
        """Add a URL that a user's component asked for, as if the parent page linked to it."""
        if isinstance(parent, PageFetch):
            frontier, referrer = parent.frontier, parent.visit.id
            seed, depth = parent.visit.seed, parent.visit.depth + 1
        else:
            frontier, referrer = self._frontiers[0], None
            seed = next(iter(frontier.url_filter.seeds))
        with self._commits.atomic():
            frontier.add(Visit(self._store.urls.ids[url], url, seed, depth), referrer)
            self._dispatcher.schedule_sites(frontier)

    def receive(self, fetch: FetchItem, response: Response) -> bool:
        """Returns whether the response is a page to parse. If it is not, the fetch is over."""
        fetch.site.record.software = header(response, "Server")[:100] or fetch.site.record.software
        is_redirect = 300 <= response.status < 400 and response.status != 304
        with self._commits.atomic():
            if is_redirect and (wait := retry_after(response)):
                target = location_of(response, fetch.url) or fetch.url
                self._dispatcher.delay_site(target, fetch.site.pass_id, wait)
            match fetch:
                case RobotsFetch():
                    self._robots.receive(fetch, response)
                case ResourceFetch():
                    self._end_resource(fetch, response)
                case Probe():
                    self._robots.end_probe(
                        fetch, error_of_status(response) if response.status >= 400 else None
                    )
                case PageFetch() if response.url != fetch.url and canonical(response.url) != fetch.url:
                    # A download handler has followed the redirect.
                    self.responses.redirect(fetch, canonical(response.url), "redirect")
                case PageFetch() if is_redirect and not self._follows_redirects:
                    self.responses.fail(fetch, error_of_status(response))
                case PageFetch():
                    self.responses.receive(fetch, response)
        return fetch.is_open and not self._commits.failure

    def filter_item(self, fetch: PageFetch, item: PageItem) -> bool:
        """Returns whether the item is one for the pipelines. If it is not, the fetch is over."""
        with self._commits.atomic():
            self.responses.filter_item(fetch, item)
        return fetch.is_open

    def redirect(self, fetch: PageFetch, target: str | None, status: str = "redirect") -> None:
        with self._commits.atomic():
            self.responses.redirect(fetch, target, status)

    def repeat(self, fetch: FetchItem) -> None:
        """Hand the fetch out again when its host is next due."""
        self._dispatcher.requeue(fetch)

    def fail(self, fetch: FetchItem, error: FetchError) -> None:
        with self._commits.atomic():
            match fetch:
                case RobotsFetch():
                    self._robots.fail(fetch, error)
                case Probe():
                    self._robots.end_probe(fetch, error)
                case ResourceFetch():
                    self._end_resource(fetch, error)
                case PageFetch():
                    self.responses.fail(fetch, error)

    def _end_resource(self, fetch: ResourceFetch, result: Response | FetchError) -> None:
        """A resource can slow its host down. Only pages can make the crawl give up on a site."""
        if isinstance(result, Response) and (error := error_of_status(result)).backs_off:
            fetch.site.record_failure(fetch.started, error.retry_after, inf)
        elif isinstance(result, Response):
            fetch.site.record_response(fetch.started)
        self._dispatcher.release(fetch)
        if not fetch.result.cancelled():
            fetch.result.set_result(result)
