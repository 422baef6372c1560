"""Fetches what a page's scripts ask for, under the same rules as pages, and keeps it for later pages."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable

from scrapy import Request
from scrapy.http import Response

from tse_spider.fetcher.dispatcher import Dispatcher
from tse_spider.fetcher.errors import FetchError
from tse_spider.fetcher.fetch_item import PageFetch, Resource, ResourceFetch, RobotsFetch
from tse_spider.fetcher.login_check import needs_fresh_response
from tse_spider.fetcher.site import Site
from tse_spider.options import RunOptions
from tse_spider.protocols.urls import origin
from tse_spider.store import Store
from tse_spider.store.group_commit import GroupCommit
from tse_spider.store.url_status import describe_status
from tse_spider.store.visit import Role

MAX_CACHE_BYTES = 128 << 20
_ENTRY_BYTES = 4096  # besides the body
_POLL_SECONDS = 0.01

Result = Response | FetchError


class Resources:
    def __init__(
        self,
        store: Store,
        commits: GroupCommit,
        dispatcher: Dispatcher,
        options: RunOptions,
    ) -> None:
        self.wake: Callable[[], object] = lambda: None  # tells Scrapy's engine that a fetch is waiting
        self._store = store
        self._commits = commits
        self._dispatcher = dispatcher
        self._obeys_robots = options.obeys_robots
        self._results: dict[object, asyncio.Future[Result]] = {}
        self._sizes: OrderedDict[object, int] = OrderedDict()  # of those that have come, least recent first
        self._bytes = 0

    def begin_render(self, page: PageFetch) -> None:
        """Free the page's host for the requests of its scripts."""
        self._dispatcher.begin_render(page)
        self.wake()

    def keep_shell(self, page: PageFetch, response: Response) -> None:
        """Its hash routes then need no request."""
        if (key := _key(page, Resource(page.url))) not in self._results:
            result = self._results[key] = asyncio.get_running_loop().create_future()
            # The page's own request would keep its item and its drawn body in memory.
            request = Request(page.url, headers=response.request.headers if response.request else None)
            result.set_result(response.replace(request=request))
            self._note_size(key, result)

    async def get(
        self, page: PageFetch, resource: Resource, *, may_be_action: bool, cookie_key: object = frozenset()
    ) -> Result:
        """`cookie_key` stands for the resource's cookies in the cache."""
        if may_be_action and (sign := self._action(page, resource.url)):
            return FetchError("action", sign)
        if self._dispatcher.is_banned(resource.url):
            return FetchError("banned", "it is banned")
        if (key := _key(page, resource, cookie_key)) not in self._results:
            self._results[key] = asyncio.ensure_future(self._fetch(page, resource))
            self._results[key].add_done_callback(lambda result: self._note_size(key, result))
        elif key in self._sizes:
            self._sizes.move_to_end(key)
        return await asyncio.shield(self._results[key])

    def _action(self, page: PageFetch, url: str) -> str:
        known = self._store.urls.record(url)  # a new URL is not stored, because it may hold a token
        visit = page.visit._replace(id=known.id if known else 0, url=url, role=Role.PAGE)
        rejection = page.frontier.url_filter.action(visit)
        return rejection.detail if rejection else ""

    def _note_size(self, key: object, future: "asyncio.Future[Result]") -> None:
        result = None if future.cancelled() or future.exception() else future.result()
        if result is None or _may_pass(result):
            del self._results[key]
            return
        self._sizes[key] = size = _ENTRY_BYTES + (len(result.body) if isinstance(result, Response) else 0)
        self._bytes += size
        while self._bytes > MAX_CACHE_BYTES:
            oldest, size = self._sizes.popitem(last=False)
            self._bytes -= size
            del self._results[oldest]

    async def _fetch(self, page: PageFetch, resource: Resource) -> Result:
        frontier, dispatcher = page.frontier, self._dispatcher
        with self._commits.atomic():
            site = dispatcher.site_of(origin(resource.url), frontier.pass_id)
        if rejection := dispatcher.admit(frontier, site):
            status = describe_status(rejection[0])
            return FetchError(rejection[0], rejection[1] or f"it {status.meaning}; see {status.remedy}")
        if self._obeys_robots and not await self._has_rules(page, site):
            return FetchError(*site.given_up or ("robots-unreachable", "its robots.txt could not be read"))
        if not dispatcher.allows(frontier, site, resource.url):
            return FetchError("robots", "robots.txt disallows it")
        fetch = ResourceFetch(resource.url, site, frontier=frontier, resource=resource, page_site=page.site)
        dispatcher.add_follow_up(fetch)
        self.wake()
        return await fetch.result

    async def _has_rules(self, page: PageFetch, site: Site) -> bool:
        """A page does not wait for the next try at a site that is failing."""
        now = time.monotonic()
        if (
            site.rules_expire < now
            and not site.awaits_auxiliary
            and now >= site.last_failure + site.host.backoff
        ):
            site.awaits_auxiliary = True
            site.is_own = page.frontier.url_filter.ignores_robots(f"{site.origin}/")
            self._dispatcher.add_follow_up(RobotsFetch(f"{site.origin}/robots.txt", site, owner=site))
            self.wake()
        while site.rules_expire < now and site.awaits_auxiliary and not site.given_up:
            await asyncio.sleep(_POLL_SECONDS)
        return site.rules is not None and not site.given_up


def _key(page: PageFetch, resource: Resource, cookie_key: object = frozenset()) -> object:
    """A later pass must see what has changed. Credentials depend on the site of the page that asks."""
    asker = (page.frontier.identity, page.frontier.options.is_logged_in and page.site.origin)
    headers = frozenset(pair for pair in resource.headers if pair[0] != "referer")
    login_check = needs_fresh_response(page, resource.url) and page.started
    return asker, login_check, resource.url, resource.method, headers, resource.body, cookie_key


def _may_pass(result: Result) -> bool:
    """Such a result is not kept. A timeout is, or one stalled URL would hold up every page."""
    if isinstance(result, Response):
        return result.status in (401, 408, 429) or result.status >= 500
    return result.status in ("unreachable", "robots-unreachable")
