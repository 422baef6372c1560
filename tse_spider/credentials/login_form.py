"""Finds and fills in a login form, and recognises a response that asks for a login."""

import re
from collections.abc import Collection
from typing import Any

from scrapy import Request
from scrapy.http import HtmlResponse, Response, TextResponse

from search.errors import TseError
from tse_spider.extract.headers import refresh_target
from tse_spider.fetcher.headers import header, location_of
from tse_spider.options.secrets import Pairs
from tse_spider.protocols.urls import canonical, origin

_PASSWORD_INPUT = ".//input[translate(@type, 'PASWORD', 'pasword') = 'password']"
_TYPED_INPUTS = ".//*[self::input or self::select or self::textarea][@name]"
_LOGIN_WORDS = r"(?:log|sign)[-_]?[io]n(?![a-z])|anmeld|connexion|(?<![a-z])(?:sso|o?auth2?)(?![a-z])"
_LOGIN_URL = re.compile(_LOGIN_WORDS, re.IGNORECASE)
_LOGIN_LINK = re.compile(rf"""href=["']?[^"'\s>]{{0,300}}?(?:{_LOGIN_WORDS})""".encode(), re.IGNORECASE)
_LOGOUT = re.compile(rb"(?:log|sign)[-_ ]?o(?:ut|ff)|abmeld|connexion\b(?<=[e\xa9]connexion)", re.IGNORECASE)
_REDIRECT_PAGE_BYTES = 4096  # a larger page has more to do than to redirect
_META_REFRESH = "//meta[translate(@http-equiv, 'REFSH', 'refsh') = 'refresh'][not(ancestor::noscript)]"
_ONLY_LEAVES = re.compile(
    r"""\s*(?:\w+\.)*location(?:\.href)?\s*(?:=|\.(?:replace|assign)\()\s*["']([^"']+)["'][\s);]*"""
)


class LoginError(TseError):
    """Trying again would not help. The message holds no secret."""


def is_login_url(url: str) -> bool:
    return bool(_LOGIN_URL.search(url))


def _forms(response: Response) -> list[Any]:
    return list(response.xpath("//form")) if isinstance(response, TextResponse) and response.body else []


def _names(form: Any, condition: str = "") -> list[str]:
    return list(dict.fromkeys(form.xpath(f"{_TYPED_INPUTS}{condition}/@name").getall()))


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


def login_request(
    page: Response, fields: Pairs, login_origin: str, sent: Collection[str] = ()
) -> tuple[Request, Pairs]:
    """The request that submits the page's login form, and which of the fields it holds.

    The form's other fields stay as they are. A form may ask only for the user, and leave the password to the
    next page. `sent` names the fields that such earlier steps took.
    """
    from form2request import form2request

    given = dict(fields)

    def fit(form: Any) -> tuple[int, int]:
        passwords = len(form.xpath(_PASSWORD_INPUT))
        return len(given.keys() & _names(form)), {0: 0, 1: 2}.get(passwords, 1)  # two are for signing up

    form = max(_forms(page), key=fit, default=None)
    if form is None or not any(fit(form)):
        raise LoginError(
            f"{page.url.partition('?')[0]} has no login form; if a script draws it, use --cookies"
        )
    missing = [name for name in given if name not in sent]
    unknown = [name for name in missing if name not in _names(form)]
    if unknown and (unknown == missing or not _is_first_step(form, page.url)):
        visible = _names(form, "[not(@type = 'hidden' or @type = 'submit')]")
        raise LoginError(f"the form has no field {unknown[0]!r}; its fields are {', '.join(visible)[:300]}")
    if form.attrib.get("method", "").upper() != "POST":
        raise LoginError("the form is not sent by POST, so the password would be in a URL; use --cookies")
    taken = tuple(field for field in fields if field[0] in _names(form))
    filled = form2request(form, dict(taken), method="POST", enctype="application/x-www-form-urlencoded")
    target = canonical(filled.url)
    if target is None or origin(target) != login_origin:
        elsewhere = origin(target) if target else "a script"
        raise LoginError(f"the form is sent to {elsewhere}, and the fields go only to the origin of --login")
    headers = [*filled.headers, ("Referer", page.url), ("Origin", origin(page.url))]
    return Request(filled.url, method="POST", headers=dict(headers), body=filled.body), taken


def _is_first_step(form: Any, url: str) -> bool:
    """A form that is sent to another kind of address may be for a newsletter."""
    target = canonical(form.attrib.get("action", ""), url) or ""
    return not form.xpath(_PASSWORD_INPUT) and (target == url or is_login_url(target))


def shows_form(response: Response, fields: Pairs) -> bool:
    """Whether the response holds a form with all of these fields."""
    names = {name for name, _ in fields}
    may_hold = (
        bool(names)
        and all(name.encode() in response.body for name in names)
        and b"<form" in response.body.lower()
    )
    return may_hold and any(names <= set(_names(form)) for form in _forms(response))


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
