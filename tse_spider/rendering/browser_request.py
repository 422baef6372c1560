"""A request of the browser, and whether sending it could change a site."""

import json
import re
from typing import NamedTuple

_KINDS_WITH_CONTENT = ("Document", "Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other")
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
# The crawler sets these itself. Without validators and ranges, a response can serve every page.
_OWN_HEADERS = re.compile(r"cookie|user-agent|from|host|accept-encoding|content-length|range|if-.*|sec-.*")
_METHOD_OVERRIDE = re.compile(r"x-(?:http-)?method(?:-override)?")
_READING_ENDPOINT = re.compile(r"(?:_?m?search|get|find|fetch|lookup)(?: \w+)*|list(?: \w+)+")
_WORD_BREAK = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=\w)[-_]")
_JOINS_ANOTHER_VERB = re.compile(r"\b(?:or|and|then)\b")
_GRAPHQL_QUERY = re.compile(r"(?:\s|#.*)*+(?:(?:query|fragment)\b[^{]*+)?\{")
_GRAPHQL_CHANGE = re.compile(r"\b(?:mutation|subscription)\b")


class BrowserRequest(NamedTuple):
    kind: str  # the DevTools protocol's ResourceType
    method: str
    url: str
    headers: dict[str, str]  # with names in lower case
    body: bytes
    cookies: tuple[tuple[str, str], ...] = ()  # those that scripts have set

    @property
    def may_hold_content(self) -> bool:
        """Images, beacons and event streams do not."""
        is_stream = self.headers.get("accept") == "text/event-stream"
        return self.kind in _KINDS_WITH_CONTENT and not is_stream and "service-worker" not in self.headers

    @property
    def only_reads(self) -> bool:
        """A POST counts only if it is a GraphQL query, or its endpoint is named for reading."""
        if any(map(_METHOD_OVERRIDE.fullmatch, self.headers)):
            return False
        if self.method != "POST" or self.kind not in ("XHR", "Fetch"):
            return self.method in _SAFE_METHODS
        return _is_graphql_query(self.body) or _is_reading_endpoint(self.url)

    @property
    def is_script_file(self) -> bool:
        """Bundlers name such files after what they draw, such as `Logout-3f2a.js`."""
        return self.kind in ("Script", "Stylesheet") and _path(self.url).endswith((".js", ".mjs", ".css"))

    def forwarded_cookies(self) -> tuple[tuple[str, str], ...]:
        """Only requests for data have them."""
        return self.cookies if self.kind in ("XHR", "Fetch") else ()

    def forwarded_headers(self) -> dict[str, str]:
        return {name: value for name, value in self.headers.items() if not _OWN_HEADERS.fullmatch(name)}


def _path(url: str) -> str:
    return url.partition("#")[0].partition("?")[0]


def _is_reading_endpoint(url: str) -> bool:
    name = _WORD_BREAK.sub(" ", _path(url).rstrip("/").rpartition("/")[2].removesuffix(".json")).lower()
    return bool(_READING_ENDPOINT.fullmatch(name)) and not _JOINS_ANOTHER_VERB.search(name)


def _is_graphql_query(body: bytes) -> bool:
    try:
        parsed = json.loads(body)
        queries = [each["query"] for each in (parsed if isinstance(parsed, list) else [parsed])]
        return bool(queries) and all(
            _GRAPHQL_QUERY.match(query) and not _GRAPHQL_CHANGE.search(query) for query in queries
        )
    except (ValueError, TypeError, KeyError, RecursionError):
        return False
