"""Finds the groups of a request's sender, from a token or from the header of a proxy on this machine."""

import hmac
from collections.abc import Iterable
from contextvars import ContextVar
from hashlib import sha256
from urllib.parse import parse_qsl, quote, unquote

from starlette.requests import cookie_parser
from starlette.types import ASGIApp, Receive, Scope, Send

from search.common.config import Config, ConfigWatcher, Token
from search.common.loopback import is_loopback
from search.moderation.readers import LOCAL, OWNER, group_names
from search.web.options import ServerOptions
from search.web.responses import adding_headers

VISITOR_GROUPS = ContextVar("VISITOR_GROUPS", default=frozenset[str]())  # of the request being handled

_PROXY_HEADERS = frozenset(
    b"forwarded via x-forwarded-for x-forwarded-host x-forwarded-proto x-real-ip".split()
)


class Tokens:
    """The tokens of `tse.toml` and the owner's. `config` takes up edits of that file."""

    def __init__(self, options: ServerOptions) -> None:
        self._owners = Token(options.owner_token, (OWNER,))
        self._accept(options.config)
        self.config = ConfigWatcher(options.config, self._accept)

    def _accept(self, config: Config) -> None:
        tokens = (self._owners, *config.tokens())
        self._groups = [(_digest(token.value), group_names(token.groups)) for token in tokens]

    def groups_of(self, values: Iterable[str]) -> frozenset[str]:
        """An unknown token gives no group. The time taken tells nothing about the known ones."""
        groups = frozenset[str]()
        for digest in map(_digest, values):
            self.config.poll()
            groups = groups.union(*(own for known, own in self._groups if hmac.compare_digest(digest, known)))
        return groups


def _digest(token: str) -> bytes:
    return sha256(token.encode(errors="replace")).digest()


def bearer_tokens(scope: Scope) -> list[str]:
    """The tokens in a request's Authorization headers."""
    values = (value for name, value in scope["headers"] if name == b"authorization")
    parts = (value.decode(errors="replace").partition(" ") for value in values)
    return [token.strip() for scheme, _, token in parts if scheme.lower() == "bearer"]


class AuthenticationMiddleware:
    """Sets VISITOR_GROUPS and `request.state.groups`. A valid `?token=` is also kept in a cookie."""

    def __init__(self, app: ASGIApp, tokens: Tokens, options: ServerOptions, local: bool) -> None:
        self._app, self._tokens = app, tokens
        self._groups_header = (options.groups_header or "").lower().encode()
        self._is_local = local and not options.has_proxy
        self._is_https = (options.public_url or "").startswith("https:")
        self._vary = (b"vary", b", ".join(filter(None, (b"authorization", b"cookie", self._groups_header))))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        groups, headers = self._groups_in_headers(scope), [self._vary]
        if b"token=" in scope["query_string"]:
            token = dict(parse_qsl(scope["query_string"].decode(errors="replace"))).get("token", "")
            if granted := self._tokens.groups_of([token]):
                groups |= granted
                cookie = f"{_cookie_name(scope)}={quote(token)}; Path=/; HttpOnly; SameSite=Lax"
                headers.append((b"set-cookie", (cookie + "; Secure" * self._is_https).encode()))
        scope.setdefault("state", {})["groups"] = groups
        VISITOR_GROUPS.set(groups)
        return await self._app(scope, receive, adding_headers(send, headers))

    def _groups_in_headers(self, scope: Scope) -> frozenset[str]:
        tokens, names, is_local = bearer_tokens(scope), [], self._is_local
        for name, value in scope["headers"]:
            if name == b"cookie":
                token = cookie_parser(value.decode("latin-1")).get(_cookie_name(scope), "")
                tokens += [unquote(token)] * bool(token)
            elif name in _PROXY_HEADERS:
                is_local = False
            # The server's own address is tested, since X-Forwarded-For replaces that of the client.
            elif name == self._groups_header and is_loopback(scope["server"][0]):
                names += value.decode(errors="replace").split(",")
        return self._tokens.groups_of(tokens) | group_names(names + [LOCAL] * is_local)


def _cookie_name(scope: Scope) -> str:
    """Servers on different ports of one host share their cookies."""
    return f"tse_token_{scope['server'][1]}"
