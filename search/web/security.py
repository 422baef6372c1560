"""Middleware that checks the Host header of each request, and adds security headers to each response."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Receive, Scope, Send

from search.common.loopback import is_loopback
from search.web.responses import adding_headers, error_response

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", CONTENT_SECURITY_POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),  # a result's site does not learn the query
    (b"cache-control", b"private, no-cache"),  # a ban takes effect at once
]
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", re.ASCII)


@lru_cache(maxsize=64)
def _is_allowed_host(header: bytes, local: bool, public_host: str | None) -> bool:
    found = _HOST.fullmatch(header.decode("latin-1").lower())
    if found is None:
        return False
    host = found[1] or found[2]
    return not local or host == public_host or is_loopback(host)


class SecurityMiddleware:
    """A server on loopback refuses other host names, which prevents DNS rebinding."""

    def __init__(self, app: ASGIApp, local: bool, public_url: str | None) -> None:
        self._app = app
        self._local = local
        self._public_host = urlsplit(public_url or "").hostname

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and not self._has_allowed_host(scope):
            app = error_response(
                "unknown Host header; behind a proxy, start the server with --public-url", 400
            )
        await app(scope, receive, adding_headers(send, _HEADERS))

    def _has_allowed_host(self, scope: Scope) -> bool:
        for name, value in scope["headers"]:
            if name == b"host":
                return _is_allowed_host(value, self._local, self._public_host)
        return True  # no browser omits it, but some health checks do
