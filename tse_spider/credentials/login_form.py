"""Finds and fills in a login form, and recognises a response that asks for a login."""

import re
from typing import Any

from scrapy import Request
from scrapy.http import Response, TextResponse

from search.errors import TseError
from tse_spider.fetcher.headers import location_of
from tse_spider.options.secrets import Pairs
from tse_spider.protocols.urls import canonical, origin

_PASSWORD_INPUT = ".//input[translate(@type, 'PASWORD', 'pasword') = 'password']"
_TYPED_INPUTS = ".//*[self::input or self::select or self::textarea][@name]"
_LOGIN_WORDS = r"(?:log|sign)[-_]?[io]n(?![a-z])|anmeld|connexion|(?<![a-z])(?:sso|o?auth2?)(?![a-z])"
_LOGIN_URL = re.compile(_LOGIN_WORDS, re.IGNORECASE)
_LOGIN_LINK = re.compile(rf"""href=["']?[^"'\s>]{{0,300}}?(?:{_LOGIN_WORDS})""".encode(), re.IGNORECASE)
_LOGOUT = re.compile(rb"(?:log|sign)[-_ ]?o(?:ut|ff)|abmeld|connexion\b(?<=[e\xa9]connexion)", re.IGNORECASE)


class LoginError(TseError):
    """Trying again would not help. The message holds no secret."""


def is_login_url(url: str) -> bool:
    return bool(_LOGIN_URL.search(url))


def _forms(response: Response) -> list[Any]:
    return list(response.xpath("//form")) if isinstance(response, TextResponse) and response.body else []


def _names(form: Any, condition: str = "") -> list[str]:
    return list(dict.fromkeys(form.xpath(f"{_TYPED_INPUTS}{condition}/@name").getall()))


def login_request(page: Response, fields: Pairs, login_origin: str) -> Request:
    """The request that submits the page's login form: the given fields, and its other fields as they are."""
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
    if unknown := [name for name in given if name not in _names(form)]:
        visible = _names(form, "[not(@type = 'hidden' or @type = 'submit')]")
        raise LoginError(f"the form has no field {unknown[0]!r}; its fields are {', '.join(visible)[:300]}")
    if form.attrib.get("method", "").upper() != "POST":
        raise LoginError("the form is not sent by POST, so the password would be in a URL; use --cookies")
    filled = form2request(form, given, method="POST", enctype="application/x-www-form-urlencoded")
    target = canonical(filled.url)
    if target is None or origin(target) != login_origin:
        elsewhere = origin(target) if target else "a script"
        raise LoginError(f"the form is sent to {elsewhere}, and the fields go only to the origin of --login")
    headers = [*filled.headers, ("Referer", page.url), ("Origin", origin(page.url))]
    return Request(filled.url, method="POST", headers=dict(headers), body=filled.body)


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
    if target := 300 <= response.status < 400 and location_of(response, response.url):
        return is_login_url(target) and not is_login_url(response.url)
    return not is_login_url(response.url) and shows_form(response, fields) and not offers_logout(response)


def offers_logout(response: Response) -> bool:
    return bool(_LOGOUT.search(response.body))


def offers_login(response: Response) -> bool:
    return bool(_LOGIN_LINK.search(response.body))
