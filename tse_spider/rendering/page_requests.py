"""Answers the requests of one page's scripts, and notes those that were refused or failed."""

from scrapy.http import Response

from tse_spider.fetcher.errors import FetchError, error_of_status
from tse_spider.fetcher.fetch_item import PageFetch, Resource
from tse_spider.fetcher.headers import location_of
from tse_spider.fetcher.resources import Resources
from tse_spider.frontier.logins import is_login_url
from tse_spider.protocols.urls import canonical, origin
from tse_spider.rendering.browser_request import BrowserRequest
from tse_spider.rendering.failures import Failures
from tse_spider.rendering.script_cookies import ScriptCookies

MAX_REQUESTS = 2000  # of one page, with those that the cache answers
MAX_DATA_URLS = 200  # of one page, scripts and styles aside


class PageRequests:
    def __init__(self, resources: Resources, fetch: PageFetch, cookies: ScriptCookies) -> None:
        self.failures: Failures = {}
        self.cookies = cookies
        self._resources = resources
        self._fetch = fetch
        self._requests = 0
        self._earlier_requests = 0  # before this draw
        self._data_urls: set[str] = set()

    def begin_draw(self, *, may_reload: bool) -> None:
        """A load that has to be repeated does not count against the page's limit."""
        if self.cookies.needs_reload:
            self._requests = self._earlier_requests
        self._earlier_requests = self._requests
        self.cookies.begin_draw(may_reload=may_reload)

    async def answer(self, request: BrowserRequest) -> Response | None:
        """Once the page needs a reload, its requests are refused."""
        if (
            self.cookies.needs_reload
            or not request.may_hold_content
            or not (page_url := canonical(request.url))
        ):
            return None
        is_own = origin(page_url) == self._fetch.site.origin
        if request.kind == "Document" and not is_own:
            return None
        if request.kind == "Stylesheet" and not is_own:  # mostly fonts; some loaders fail without a reply
            headers = {"Content-Type": "text/css", "Access-Control-Allow-Origin": "*"}
            return Response(page_url, headers=headers)
        url = request.url.partition("#")[0]
        if origin(url) != origin(page_url):  # it holds a password
            return None
        forwarded = tuple(request.forwarded_headers().items())
        resource = Resource(url, request.method, forwarded, request.body, request.forwarded_cookies())
        cookie_key = self.cookies.key((self._fetch.frontier.identity, origin(url)), resource.cookies)
        if self.cookies.needs_reload:
            return None
        result = self._refusal(request) or await self._resources.get(
            self._fetch, resource, may_be_action=not request.is_script_file, cookie_key=cookie_key
        )
        if (error := _error_in(result)) and request.kind != "Stylesheet":
            self.failures.setdefault(f"{request.method} {url.partition('?')[0]}", error)
        return result if isinstance(result, Response) else None

    def _refusal(self, request: BrowserRequest) -> FetchError | None:
        self._requests += 1
        if request.kind not in ("Script", "Stylesheet"):
            self._data_urls.add(request.url)
        if self._requests > MAX_REQUESTS or len(self._data_urls) > MAX_DATA_URLS:
            return FetchError("too-large", "the page makes too many requests")
        return None if request.only_reads else FetchError("action", "it may change the site")


def _error_in(result: Response | FetchError) -> FetchError | None:
    if isinstance(result, FetchError):
        return result
    if result.status in (302, 303, 307) and is_login_url(location_of(result, result.url) or ""):
        return FetchError("login", "it redirects to a login")
    return error_of_status(result) if result.status >= 400 else None
