"""The downloader middleware that sends credentials, keeps a login alive and redacts what comes back."""

import asyncio
import time
from collections.abc import Awaitable
from functools import partial
from typing import Self, TypeVar
from urllib.parse import unquote

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached

from tse_spider.crawl.services import require
from tse_spider.credentials.form_login import LoginUnavailableError
from tse_spider.credentials.login_form import LoginError
from tse_spider.credentials.session import CLEARS_LOGIN, Session
from tse_spider.credentials.sessions import Sessions
from tse_spider.fetcher.dispatcher import Dispatcher
from tse_spider.fetcher.errors import FetchError, RefusedError, error_of_status
from tse_spider.fetcher.fetch_item import PassFetch
from tse_spider.fetcher.headers import header

Result = TypeVar("Result")


class CredentialsMiddleware:
    """Sends credentials and redacts responses. Its priority must be below that of decompression."""

    def __init__(self, crawler: Crawler, sessions: Sessions, dispatcher: Dispatcher) -> None:
        self._crawler = crawler
        self._sessions = sessions
        self._dispatcher = dispatcher
        sessions.redactor.add(crawler.settings["HTTPAUTH_PASS"] or "")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, require(crawler, Sessions), require(crawler, Dispatcher))

    async def process_request(self, request: Request) -> None:
        if not (session := self._sessions.of(request)):
            return
        fetch, login = request.meta.get("fetch"), self._sessions.logins.get(session)
        if login and isinstance(fetch, PassFetch) and "login_step" not in request.meta:
            last_end = fetch.site.host.last_end
            await _refusing(login.ensure(partial(self._download, fetch)))
            if fetch.site.host.last_end != last_end:
                await self._wait_for_host(fetch, request.url)
        # The session has a cookie jar of its own, and Scrapy's cache would write the secrets to disk.
        request.meta.update(dont_merge_cookies=True, dont_cache=True)
        session.authorize(request)

    async def process_response(self, request: Request, response: Response) -> Response:
        if session := self._sessions.of(request):
            session.receive(request, response)
            if "login_step" in request.meta:  # a form's token may equal a cookie, so it is not redacted
                return response
            if isinstance(fetch := request.meta.get("fetch"), PassFetch):
                response = await self._page_response(session, fetch, request, response)
        return self._sessions.redactor.redact_response(response)

    async def _page_response(
        self, session: Session, fetch: PassFetch, request: Request, response: Response
    ) -> Response:
        if login := self._sessions.logins.get(session):
            fetch.site.host.last_end = time.monotonic()
            download = partial(self._download, fetch)
            response = await _refusing(login.signed_in_response(request, response, download))
            response.request = request
        clears = CLEARS_LOGIN in response.flags
        was_signed_in = login is not None or session.was_accepted
        fetch.logs_out = clears and was_signed_in and not _turns_away(request, response)
        session.was_accepted = not clears and (response.status in (200, 304) or session.was_accepted)
        return response

    async def _download(self, fetch: PassFetch, request: Request) -> Response:
        """Send a request in the turn of `fetch`, which keeps its host busy meanwhile."""
        await self._wait_for_host(fetch, request.url)
        slot = self._dispatcher.slot_of(request.url)
        request.meta.update(login_step=fetch.frontier.id, download_slot=slot.name, verbatim_url=True)
        self._dispatcher.requests += 1
        self._crawler.stats.inc_value("tse/download/login")
        try:
            return await self._crawler.engine.download_async(request)
        finally:
            slot.last_end = time.monotonic()

    async def _wait_for_host(self, fetch: PassFetch, url: str) -> None:
        slot = self._dispatcher.slot_of(url)
        due = max(slot.last_end + max(slot.gap, fetch.frontier.options.delay), slot.not_before)
        if (wait := due - time.monotonic()) > 0:
            await asyncio.sleep(wait)


async def _refusing(step: Awaitable[Result]) -> Result:
    """Turn a failure to sign in into the failure of the page that waited for it."""
    try:
        return await step
    except LoginError as error:
        raise RefusedError(*FetchError("login", str(error), ends_login=True)) from None
    except LoginUnavailableError as error:
        failure = error_of_status(error.args[0])
        detail = f"{failure.detail} from the login form"
        raise RefusedError(*failure._replace(detail=detail, backs_off=True)) from None


def _turns_away(request: Request, response: Response) -> bool:
    """Whether the response refuses the page, or sends the visitor away with a way back to it.

    A site clears the cookie of an expired login in such a response, whatever page was asked for.
    """
    way_back = unquote(header(response, "Location").partition("?")[2])
    return response.status in (401, 403) or unquote(urlparse_cached(request).path) in way_back
