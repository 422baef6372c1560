"""Tells from a response whether its visitor is signed in."""

import re

from scrapy.http import HtmlResponse, Response

from tse_spider.credentials.login_form import shows_form
from tse_spider.extract.headers import refresh_target
from tse_spider.fetcher.headers import header, location_of
from tse_spider.frontier.logins import LOGIN_WORDS, is_login_url
from tse_spider.options.secrets import Pairs
from tse_spider.protocols.urls import canonical

_LOGIN_LINK = re.compile(rf"""href=["']?[^"'\s>]{{0,300}}?(?:{LOGIN_WORDS})""".encode(), re.IGNORECASE)
_LOGOUT = re.compile(rb"(?:log|sign)[-_ ]?o(?:ut|ff)|abmeld|connexion\b(?<=[e\xa9]connexion)", re.IGNORECASE)
_REDIRECT_PAGE_BYTES = 4096  # a larger page has more to do than to redirect
_META_REFRESH = "//meta[translate(@http-equiv, 'REFSH', 'refsh') = 'refresh'][not(ancestor::noscript)]"
_ONLY_LEAVES = re.compile(
    r"""\s*(?:\w+\.)*location(?:\.href)?\s*(?:=|\.(?:replace|assign)\()\s*["']([^"']+)["'][\s);]*"""
)


def asks_for_login(response: Response, fields: Pairs) -> bool:
    """Whether a response is the one that a visitor who is not signed in would get."""
    if response.status in (401, 403):
        return True
    if target := redirect_target(response):
        return is_login_url(target) and not is_login_url(response.url)
    return not is_login_url(response.url) and shows_form(response, fields) and not offers_logout(response)


def offers_logout(response: Response) -> bool:
    return bool(_LOGOUT.search(response.body))


def offers_login(response: Response) -> bool:
    return bool(_LOGIN_LINK.search(response.body))


def redirect_target(response: Response) -> str | None:
    """Where the response sends a browser: by its status, a refresh, or a script that does nothing else."""
    url = response.url
    if 300 <= response.status < 400:
        return location_of(response, url)
    if not isinstance(response, HtmlResponse) or not 0 < len(response.body) < _REDIRECT_PAGE_BYTES:
        return None
    for script in response.xpath("//script/text()").getall():
        if leaves := _ONLY_LEAVES.fullmatch(script):
            return canonical(leaves[1], url)
    refresh = header(response, "Refresh") or response.xpath(f"{_META_REFRESH}/@content").get("")
    return refresh_target(refresh, url, url)
