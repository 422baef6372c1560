"""Tells the cookies that a script chooses from those that are random, such as a visitor's id.

Data is fetched once for each set of cookies, so a random one would have it fetched for every page. When a
cookie first gets a second value, that page is loaded twice. The words of the value that differ between the
two loads are random, and are left out of the cache's key from then on. Requests still carry the real values.
"""

import re
from dataclasses import dataclass
from itertools import zip_longest

MAX_KNOWN_COOKIES = 4096
_SEPARATOR = re.compile(r"([\W_]+)")  # short words may cost a fetch, but long ones could hide a choice

Cookies = tuple[tuple[str, str], ...]
CookieId = tuple[object, str]  # its site in one pass, and its name


@dataclass
class KnownCookie:
    first_value: str
    random_words: set[int] | None = None  # their positions; None until a page has been loaded twice

    def key(self, value: str) -> object:
        """A value that is like the first has that as its key, so what was cached for it stays in use."""
        chosen = self._chosen_words(value)
        return self.first_value if chosen == self._chosen_words(self.first_value) else chosen

    def _chosen_words(self, value: str) -> tuple[str, ...]:
        words = enumerate(_SEPARATOR.split(value))
        return tuple(word for position, word in words if position not in (self.random_words or ()))


class ScriptCookies:
    """Those of one page. All pages share `known`."""

    def __init__(self, known: dict[CookieId, KnownCookie]) -> None:
        self.needs_reload = False
        self._known = known
        self._may_reload = False
        self._values: dict[CookieId, list[str]] = {}  # in this load
        self._earlier: dict[CookieId, list[str]] = {}  # in the load that this one repeats

    def begin_draw(self, *, may_reload: bool) -> None:
        self._earlier, self._values = self._values if self.needs_reload else {}, {}
        self._may_reload, self.needs_reload = may_reload, False

    def key(self, site: object, cookies: Cookies) -> object:
        """What a response may depend on. It is not to be used if the call sets `needs_reload`."""
        return frozenset((name, self._note((site, name), value).key(value)) for name, value in cookies)

    def _note(self, id_: CookieId, value: str) -> KnownCookie:
        cookie = self._known.setdefault(id_, KnownCookie(value))
        if len(self._known) > MAX_KNOWN_COOKIES:
            del self._known[next(iter(self._known))]
        if cookie.random_words is None:
            self._values.setdefault(id_, []).append(value)
            if earlier := self._earlier.get(id_):
                cookie.random_words = set() if value in earlier else _differing_words(earlier[0], value)
            elif value != cookie.first_value and self._may_reload:
                self.needs_reload = True
        return cookie


def _differing_words(one: str, other: str) -> set[int]:
    pairs = zip_longest(_SEPARATOR.split(one), _SEPARATOR.split(other))
    return {position for position, (left, right) in enumerate(pairs) if left != right}
