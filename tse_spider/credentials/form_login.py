"""Signs in through a login form, and again whenever the login has expired."""

import asyncio
from collections.abc import Awaitable, Callable

from scrapy import Request
from scrapy.http import Response

from tse_spider.credentials.login_form import LoginError, login_request, shows_form
from tse_spider.credentials.login_signs import asks_for_login, offers_login, offers_logout, redirect_target
from tse_spider.credentials.redaction import is_login_cookie
from tse_spider.credentials.session import CLEARS_LOGIN, Session
from tse_spider.extract.actions import Certainty, url_sign
from tse_spider.fetcher.headers import header
from tse_spider.frontier.logins import is_login_url
from tse_spider.protocols.urls import origin

MAX_REDIRECTS = 10  # on the way to the form, and after it
MAX_NEEDLESS_LOGINS = 2  # for pages that this user may not read

Download = Callable[[Request], Awaitable[Response]]


class LoginUnavailableError(Exception):
    """The server failed during a login, which says nothing about the password. Holds the response."""


class FormLogin:
    """Signing in and repeating a request hold one lock, so other requests wait for the new cookies."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._url = session.credentials.login_url
        self._fields = session.credentials.login_fields
        self._origins = session.origins | {origin(self._url)}
        self._lock = asyncio.Lock()
        self._failure: LoginError | None = None
        self._is_signed_in = False
        self._is_doubtful = False  # the reply to the form showed neither a refusal nor a success
        self._pages_offer_logout = False
        self._private_url: str | None = None  # a page that is known to need the login
        self._last_page: str | None = None
        self._needless = 0  # logins in a row after which the page was refused again

    async def ensure(self, download: Download) -> None:
        """Sign in, unless the cookies of a login are at hand."""
        async with self._lock:
            if not self._is_signed_in or not self._session.has_login_cookies():
                await self._renew(download)

    async def signed_in_response(self, request: Request, response: Response, download: Download) -> Response:
        """The response; or, if it may mean that the login has expired, the one after signing in again."""
        clears = CLEARS_LOGIN in response.flags
        if not clears and not self._looks_signed_out(response):
            self._note_page(response)
            return response
        async with self._lock:
            if clears and response.status != 200 and not asks_for_login(response, self._fields):
                self._is_signed_in = False  # a logout, not an expiry
                return response
            if self._is_signed_in and not self._session.is_current(request):
                response = await download(request.copy())
                if CLEARS_LOGIN not in response.flags and not self._looks_signed_out(response):
                    return response
            if CLEARS_LOGIN not in response.flags and await self._still_holds(download):
                return response
            await self._renew(download)
            response = await download(request.copy())
            self._is_signed_in = CLEARS_LOGIN not in response.flags
            if self._looks_signed_out(response):
                self._needless += 1
            elif response.status in (200, 304) and self._is_signed_in:
                self._needless, self._private_url = 0, response.url
            return response

    def _looks_signed_out(self, response: Response) -> bool:
        if asks_for_login(response, self._fields):
            return True
        if response.status not in (200, 404) or is_login_url(response.url) or _is_data(response):
            return False
        return self._pages_offer_logout and not offers_logout(response) and offers_login(response)

    def _note_page(self, response: Response) -> None:
        if response.status == 200 and not is_login_url(response.url) and not _is_data(response):
            self._last_page = response.url
            self._pages_offer_logout = self._pages_offer_logout or offers_logout(response)

    async def _still_holds(self, download: Download) -> bool:
        """Once new logins have stopped helping, ask for a page that worked before making another."""
        url = self._private_url or self._last_page
        if url is None or self._needless < MAX_NEEDLESS_LOGINS or not self._is_signed_in:
            return False
        return not self._looks_signed_out(await download(Request(url)))

    async def _renew(self, download: Download) -> None:
        """After a refusal, this raises it again without a request."""
        self._is_signed_in = False
        if self._is_doubtful and not self._pages_offer_logout:
            self._failure = self._refusal("did not sign in")
        if self._failure:
            raise self._failure
        try:
            await self._sign_in(download)
        except LoginError as error:
            self._failure = error
            raise
        self._is_signed_in = True

    async def _sign_in(self, download: Download) -> None:
        self._session.drop_site_cookies()
        page = await self._follow(await download(Request(self._url)), download)
        if 300 <= page.status < 400 and (target := redirect_target(page)):
            raise LoginError(f"{self._url} redirects to {target.partition('?')[0]}; give that as --login")
        if page.status >= 400 and not shows_form(page, self._fields):
            raise LoginError(f"{self._url} answered HTTP {page.status}")
        before = self._session.cookie_values()
        page, posted_to = await self._submit(page, download)
        self._pages_offer_logout |= offers_logout(page)
        after = self._session.cookie_values()
        changed = {name for name in after if after[name] != before.get(name)}
        self._session.protect(changed or set(after))
        has_stayed = page.status == 200 and (page.url == posted_to or is_login_url(page.url))
        self._is_doubtful = has_stayed and not any(map(is_login_cookie, changed))

    async def _submit(self, page: Response, download: Download) -> tuple[Response, str]:
        """Send the page's form, and the next ones until every field is sent. Raises LoginError at a refusal.

        Returns the last page, and the URL that the last form was sent to.
        """
        sent: set[str] = set()
        while True:
            request, fields = login_request(page, self._fields, origin(self._url), sent)
            sent.update(dict(fields))
            reply = await download(request)
            page = await self._follow(reply, download)
            if reply.status >= 400 or page.status == 401:
                raise self._refusal(f"answered HTTP {page.status}")
            if sent == dict(self._fields).keys():
                if shows_form(page, fields) and not _is_signed_in_page(page):
                    raise self._refusal("showed its form again")
                return page, request.url

    def _refusal(self, how: str) -> LoginError:
        return LoginError(f"{self._url} {how}; check the values of --login-field")

    async def _follow(self, response: Response, download: Download) -> Response:
        """Follow redirects within the login's origins, but not into an administration area or an action."""
        for _ in range(MAX_REDIRECTS):
            if response.status >= 500 or response.status == 429:
                raise LoginUnavailableError(response)
            target = redirect_target(response)
            if target is None or origin(target) not in self._origins:
                break
            if not is_login_url(target) and self._may_be_action(target):
                break
            response = await download(Request(target))
        return response

    def _may_be_action(self, url: str) -> bool:
        """Until a site has set the login's cookie, a URL such as `/finish?token=` is a step of the login."""
        has_cookie = any(map(is_login_cookie, self._session.cookie_values()))
        sign = url_sign(url)
        return sign is not None and (has_cookie or sign.certainty is Certainty.CLEAR)


def _is_data(response: Response) -> bool:
    """The words of a script or of its data say nothing about who is signed in."""
    return any(kind in header(response, "Content-Type") for kind in ("script", "json", "css"))


def _is_signed_in_page(response: Response) -> bool:
    """A page for changing one's profile can have the same fields as the login form."""
    return offers_logout(response) and not is_login_url(response.url)
