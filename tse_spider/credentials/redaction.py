"""Takes secrets out of what a site sends back, before anything can store or print them."""

import base64
import html
import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote

from scrapy.http import Response

from tse_spider.options.secrets import RANDOM_RUN

MASK = b"REDACTED"
MAX_LEARNT = 16  # cookie values; some sites send a new one with each response

_LOGIN_COOKIE = re.compile(
    r"sess|auth|token|login|logged|sid|jwt|key|secret|remember|identity", re.IGNORECASE
)
_FORGERY_COOKIE = re.compile(r"[cx]srf|antiforgery", re.IGNORECASE)
_USED_HEADERS = (b"Location", b"Refresh", b"Link", b"Content-Type", b"Set-Cookie")
_LEAST_WORD = 10  # letters; masking a shorter word would damage pages, and show which word it is
_LEAST_IN_HEADER = 4
_LEAST_MIXED = 6  # characters, if they are not all letters or all digits


def is_login_cookie(name: str) -> bool:
    return bool(_LOGIN_COOKIE.search(name)) and not _FORGERY_COOKIE.search(name)


def header_secrets(value: str) -> Iterator[str]:
    """The value, the token after a scheme such as Bearer, and the password inside Basic."""
    scheme, _, token = value.rpartition(" ")
    yield from (value, token, *RANDOM_RUN.findall(value))
    if scheme.lower() == "basic":
        with suppress(ValueError):
            yield base64.b64decode(token).decode().partition(":")[2]


def cookie_secrets(name: str, value: str) -> Iterator[str]:
    """A cookie may also hold a language or the name of a page, which must stay in the text."""
    value = value.strip('"')
    is_mixed = value.isalnum() and not value.isalpha() and len(value) >= _LEAST_MIXED + 2
    if is_login_cookie(name) or is_mixed or RANDOM_RUN.search(value):
        yield from (value, unquote(value), *RANDOM_RUN.findall(unquote(value)))


def _spellings(secret: str) -> set[bytes]:
    if len(secret) < (_LEAST_WORD if secret.isalpha() or secret.isdigit() else _LEAST_MIXED):
        return set()
    in_json = json.dumps(secret)[1:-1]
    escaped = (quote(secret), quote(secret, safe=""), quote_plus(secret), html.escape(secret))
    return {each.encode() for each in (secret, *escaped, in_json, in_json.replace("/", "\\/"))}


class Redactor:
    def __init__(self) -> None:
        self._given: set[bytes] = set()
        self._learnt: deque[set[bytes]] = deque(maxlen=MAX_LEARNT)
        self._longest_first: list[bytes] = []
        self._short: set[bytes] = set()  # masked only in headers that no later request uses

    def add(self, *secrets: str, lasting: bool = True) -> None:
        spellings = {spelling for secret in secrets for spelling in _spellings(secret)}
        if lasting:
            self._given |= spellings
            self._short.update(secret.encode() for secret in secrets if len(secret) >= _LEAST_IN_HEADER)
        elif not spellings.issubset(self._longest_first):
            self._learnt.append(spellings)
        self._longest_first = sorted(self._given.union(*self._learnt), key=len, reverse=True)

    def redact_response(self, response: Response) -> Response:
        if not self._longest_first and not self._short:
            return response
        for name, values in list(response.headers.items()):
            secrets = self._longest_first if name in _USED_HEADERS else [*self._longest_first, *self._short]
            response.headers.setlist(name, [_masked(value, secrets) for value in values])
        body = _masked(response.body, self._longest_first)
        return response if body == response.body else response.replace(body=body)


def _masked(data: bytes, secrets: list[bytes]) -> bytes:
    for secret in secrets:
        data = data.replace(secret, MASK)
    return data
