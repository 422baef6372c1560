"""Tells whether a pass with credentials was logged in."""

import re

from tse_spider.frontier.frontier import Frontier
from tse_spider.protocols.urls import origin
from tse_spider.store import Store
from tse_spider.store.refresh import Destination, Revisit

FORBIDDEN = "HTTP 403"  # the one refusal that a user who is logged in may also get

LOGIN_WORDS = (
    r"(?:(?:log|sign)[-_]?[io]n|(?<![a-z])(?:sso|saml2?|o?auth2?|authorize))(?![a-z])|anmeld|connexion"
)
_LOGIN_URL = re.compile(LOGIN_WORDS, re.IGNORECASE)


def is_login_url(url: str) -> bool:
    return bool(_LOGIN_URL.search(url))


def shows_login(end: Destination) -> bool:
    """Whether the target of a redirect asks for a login. One that was not fetched is told by its URL."""
    is_unfetched = end.status in ("scope", "robots", "excluded", "action", "private-address", "no-contact")
    return end.status == "login" or end.is_login_form or (is_unfetched and is_login_url(end.url))


def has_lost_login(store: Store, frontier: Frontier, revisits: list[Revisit]) -> bool:
    """Whether a seed asks for a login, or more than one page that was readable before."""
    if not frontier.options.is_logged_in:
        return False
    seeds = frontier.url_filter.seeds.values()
    if any(shows_login(store.refresh.end_of_redirects(store.urls.ids[seed])) for seed in seeds):
        return True
    private = set(map(origin, seeds))
    ends = (store.refresh.end_of_redirects(each.id) for each in revisits if origin(each.url) in private)
    return (
        store.refresh.login_failed(frontier.id)
        or sum(shows_login(end) and end.detail != FORBIDDEN for end in ends) > 1
    )
