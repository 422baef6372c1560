"""Finds and fills in a login form."""

from collections.abc import Collection
from typing import Any

from scrapy import Request
from scrapy.http import Response, TextResponse

from search.errors import TseError
from tse_spider.frontier.logins import is_login_url
from tse_spider.options.secrets import Pairs
from tse_spider.protocols.urls import canonical, origin

_PASSWORD_INPUT = ".//input[translate(@type, 'PASWORD', 'pasword') = 'password']"
_TYPED_INPUTS = ".//*[self::input or self::select or self::textarea][@name]"


class LoginError(TseError):
    """Trying again would not help. The message holds no secret."""


def _forms(response: Response) -> list[Any]:
    return list(response.xpath("//form")) if isinstance(response, TextResponse) and response.body else []


def _names(form: Any, condition: str = "") -> list[str]:
    return list(dict.fromkeys(form.xpath(f"{_TYPED_INPUTS}{condition}/@name").getall()))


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
