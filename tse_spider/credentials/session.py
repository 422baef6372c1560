"""The state of one group's credentials during a run: what each request carries, and what responses change."""

import time
from collections.abc import Iterator
from http.cookiejar import parse_ns_headers  # type: ignore[attr-defined]
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.utils.httpobj import urlparse_cached

from tse_spider.credentials import Credentials
from tse_spider.credentials.cookies_file import GivenCookie
from tse_spider.credentials.redaction import Redactor, cookie_secrets, header_secrets, is_login_cookie
from tse_spider.fetcher.headers import add_cookies, cookie_pairs
from tse_spider.options.secrets import is_public_header, is_secret_field
from tse_spider.protocols.urls import origin

CLEARS_LOGIN = "clears_login"  # a flag of a response that tried to clear a cookie of the login


class SetCookie(NamedTuple):
    name: str
    value: str
    clears: bool
    header: bytes


def set_cookies(response: Response) -> Iterator[SetCookie]:
    for header in response.headers.getlist("Set-Cookie"):
        for (name, value), *pairs in parse_ns_headers([header.decode("latin-1")]):
            attributes = dict(pairs)
            age, expires = attributes.get("max-age"), attributes.get("expires")
            is_over = age.startswith(("0", "-")) if age else expires is not None and expires < time.time()
            yield SetCookie(name, value or "", is_over or value in (None, "", '""'), header)


class Session:
    """Sends credentials to the origins of a group's seeds, and keeps the cookies that those origins set."""

    def __init__(self, seeds: list[str], credentials: Credentials, redactor: Redactor) -> None:
        self.credentials = credentials
        self.origins = set(map(origin, seeds))
        self._redactor = redactor
        self._headers = dict(credentials.headers)
        in_header = (GivenCookie(*pair) for pair in cookie_pairs(self._headers.pop("Cookie", "")))
        self._given = [*credentials.cookies, *in_header]
        self._jar = CookieJar()
        self._generation = 0
        self.was_accepted = False  # a page has responded since the last attempt to clear the login
        self._login_cookies: set[str] = set()
        self.protect({cookie.name for cookie in self._given})
        for cookie in self._given:
            redactor.add(*cookie_secrets(cookie.name, cookie.value))
        for name, value in self._headers.items():
            if not is_public_header(name):
                redactor.add(*header_secrets(value))
        redactor.add(*(value for name, value in credentials.login_fields if is_secret_field(name)))

    def protect(self, names: set[str]) -> None:
        """The login rests on these cookies: on those that are named like a session's, if any are."""
        self._login_cookies = set(filter(is_login_cookie, names)) or names
        self._learn_secrets()

    def _learn_secrets(self) -> None:
        for cookie in self._jar:
            if cookie.name in self._login_cookies:
                self._redactor.add(*cookie_secrets(cookie.name, cookie.value or ""), lasting=False)

    def cookie_values(self) -> dict[str, str | None]:
        """Those that the site has set, and that have not expired."""
        return {cookie.name: cookie.value for cookie in self._jar if not cookie.is_expired()}

    def drop_site_cookies(self) -> None:
        """Responses to requests that were sent before this call can no longer set cookies."""
        self._jar = CookieJar()
        self._generation += 1

    def is_current(self, request: Request) -> bool:
        return bool(request.meta.get("cookie_generation") == self._generation)

    def has_login_cookies(self) -> bool:
        return self._login_cookies <= self.cookie_values().keys()

    def authorize(self, request: Request) -> None:
        site, path = origin(f"{request.url}/"), urlparse_cached(request).path
        request.meta["cookie_generation"] = self._generation
        request.headers.pop("Cookie", None)  # a copy of an earlier request has the cookies of its time
        self._jar.add_cookie_header(request)
        if site in self.origins:
            request.headers.update(self._headers)
            given = (cookie for cookie in self._given if path.startswith(cookie.path) and cookie.is_for(site))
            add_cookies(request, ((cookie.name, cookie.value) for cookie in given))

    def receive(self, request: Request, response: Response) -> None:
        """Keep the response's cookies. An attempt to clear the login's is ignored, and flagged."""
        cookies = list(set_cookies(response))
        if not cookies:
            return
        last = {cookie.name: cookie for cookie in cookies}
        cleared = {name for name in self._login_cookies if name in last and last[name].clears}
        if cleared:
            response.flags.append(CLEARS_LOGIN)
        if self.is_current(request):
            kept = [cookie.header for cookie in cookies if cookie.name not in cleared]
            self._jar.extract_cookies(Response(response.url, headers={"Set-Cookie": kept}), request)
            self._learn_secrets()
