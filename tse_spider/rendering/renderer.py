"""Draws a shell in a tab, and gives a response that holds the drawn page."""

import asyncio
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from scrapy.http import Response

from tse_spider.credentials.redaction import MASK, Redactor, is_login_cookie
from tse_spider.extract.content import RENDERED_HEADER
from tse_spider.fetcher.errors import FetchError
from tse_spider.fetcher.fetch_item import PageFetch
from tse_spider.fetcher.headers import cookies_of
from tse_spider.fetcher.login_check import is_login_check
from tse_spider.fetcher.resources import Resources
from tse_spider.items import PageItem
from tse_spider.options import RunOptions
from tse_spider.protocols.urls import without_route
from tse_spider.rendering.failures import Failures, describe_failures
from tse_spider.rendering.installation import find_chromium, what_to_install
from tse_spider.rendering.page_requests import PageRequests
from tse_spider.rendering.script_cookies import CookieId, KnownCookie, ScriptCookies

if TYPE_CHECKING:
    from tse_spider.rendering.browser import Browser
    from tse_spider.rendering.tab import RenderJob, Snapshot, Tab

MAX_SHELLS = 64  # that are remembered
MAX_RELOADS = 3  # of a page, to find its random cookies
_RELOAD_SECONDS = 1  # so that a time in seconds differs between two loads
# They describe the shell. Without validators, the next crawl draws the page again.
_SHELL_HEADERS = ("ETag", "Last-Modified", "Content-Length", "Content-Encoding", "Set-Cookie")


class Drawn(NamedTuple):
    response: Response
    leaves_for: str | None
    failures: Failures


@dataclass
class _Shell:
    """What is known of a document that has hash routes."""

    front_texts: str | None = None  # of the page without a route
    needs_reload: bool | None = None  # a change of route draws another page than loading that route does
    usual_failures: set[str] = field(default_factory=set)


class Renderer:
    def __init__(self, resources: Resources, redactor: Redactor, options: RunOptions) -> None:
        self.resources = resources
        self._redactor = redactor
        self._options = options
        self._browser: Browser | None = None
        self._shells: dict[tuple[object, str], _Shell] = {}
        self._cookies: dict[CookieId, KnownCookie] = {}

    @cached_property
    def what_to_install(self) -> str:
        return what_to_install(self._options.browser)

    async def draw(self, fetch: PageFetch, shell: Response, item: PageItem) -> Drawn | FetchError:
        """`item` is what the shell holds without its scripts."""
        from tse_spider.rendering.browser import Browser  # slow, as it imports Playwright
        from tse_spider.rendering.tab import RenderError, RenderJob

        options, requests = self._options, PageRequests(self.resources, fetch, ScriptCookies(self._cookies))
        self._browser = self._browser or Browser(
            options.browser or find_chromium() or "", options.browser_sandbox
        )
        job = RenderJob(
            fetch.url,
            self._with_cookies(shell),
            requests.answer,
            options.render_timeout,
            item.needs_javascript,
            None,
        )
        try:
            async with self._browser.tab((fetch.frontier.identity, fetch.site.origin)) as tab:
                snapshot = await self._draw_in(tab, job, fetch, requests)
        except RenderError as error:
            return FetchError("render-failed", str(error), retries=0.5 * error.may_pass)
        headers = shell.headers.copy()
        for name in _SHELL_HEADERS:
            headers.pop(name, None)
        headers["Content-Type"] = "text/html; charset=utf-8"
        headers[RENDERED_HEADER] = describe_failures(requests.failures)
        response = Response(
            fetch.url, headers=headers, body=snapshot.html.encode(errors="replace"), request=shell.request
        )
        return Drawn(self._redactor.redact_response(response), snapshot.leaves_for, requests.failures)

    def _with_cookies(self, shell: Response) -> Response:
        """Scripts may read the cookies that were sent for their page. A secret one has only its name."""
        cookies = [
            f"{name}={MASK.decode() if is_login_cookie(name) else value}; Path=/"
            for name, value in (cookies_of(shell.request) if shell.request else [])
        ]
        page = shell.replace(headers=shell.headers.copy())
        page.headers.setlist("Set-Cookie", [*cookies, *shell.headers.getlist("Set-Cookie")])
        return self._redactor.redact_response(page)

    def _shell_of(self, fetch: PageFetch) -> _Shell:
        key = (fetch.frontier.identity, without_route(fetch.url))
        shell = self._shells[key] = self._shells.pop(key, _Shell())
        if len(self._shells) > MAX_SHELLS:
            del self._shells[next(iter(self._shells))]
        return shell

    async def _draw_in(
        self, tab: "Tab", job: "RenderJob", fetch: PageFetch, requests: PageRequests
    ) -> "Snapshot":
        """Changing the route of a loaded shell is many times faster than loading it.

        The result is used only if the first one equalled that of a load, and nothing new has failed.
        The login check always loads, since a loaded shell may hold its data.
        """
        shell, front = self._shell_of(fetch), without_route(job.url)
        if job.url == front or shell.front_texts is None:
            snapshot = await _load(tab, replace(job, url=front), requests)
            shell.front_texts = snapshot.texts
            shell.usual_failures.update(requests.failures)
            if job.url == front:
                return snapshot
            requests.failures.clear()
        job.front_texts, changed = shell.front_texts, None
        if without_route(tab.url) == front and not shell.needs_reload and not is_login_check(fetch):
            earlier = tab.texts
            requests.begin_draw(may_reload=False)
            changed = await tab.draw(job, reloads=False)
            is_sound = changed.texts != earlier and requests.failures.keys() <= shell.usual_failures
            if is_sound and shell.needs_reload is False:
                return changed
        loaded = await _load(tab, job, requests)
        if changed and loaded.texts != shell.front_texts:
            shell.needs_reload = shell.needs_reload or changed.texts != loaded.texts
        return loaded

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()


async def _load(tab: "Tab", job: "RenderJob", requests: PageRequests) -> "Snapshot":
    """Load the page, and again if that will tell which of its cookies are random."""
    for reloads_left in range(MAX_RELOADS, -1, -1):
        requests.begin_draw(may_reload=reloads_left > 0)
        snapshot = await tab.draw(job, reloads=True)
        if not requests.cookies.needs_reload:
            break
        await asyncio.sleep(_RELOAD_SECONDS)
    return snapshot
