"""`/customsearch/v1`: the request and response of Google's Custom Search JSON API."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import parse_qsl

import orjson
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from search.web.authentication import VISITOR_GROUPS
from search.web.custom_search.partial_response import parse_fields, select
from search.web.custom_search.request import TOKEN_PARAMETERS, search_of
from search.web.custom_search.response import RESPONSE_FIELDS, response_body
from search.web.responses import json_response
from search.web.service import SearchService
from search.web.threads import Handler

PATH = "/customsearch/v1"

_STATUSES = {
    400: ("INVALID_ARGUMENT", "invalid"),
    404: ("NOT_FOUND", "notFound"),
    503: ("UNAVAILABLE", "backendError"),
}


def routes(
    service: SearchService, in_thread: Callable[[Handler], Callable[[Request], Awaitable[Response]]]
) -> list[Route]:
    async def endpoint(request: Request) -> Response:
        """Google's clients send a long request as a POST, with the query string as its body."""
        query_string = b"&".join([request.scope["query_string"], await request.body()])
        given = dict(parse_qsl(query_string.decode(errors="replace")))
        return await in_thread(partial(_search, service, given))(request)

    return [Route(path, endpoint, methods=["GET", "POST"]) for path in (PATH, f"{PATH}/siterestrict")]


def _search(service: SearchService, given: dict[str, str], request: Request) -> Response:
    tokens = [given.pop(name, "") for name in TOKEN_PARAMETERS] + request.headers.getlist("x-goog-api-key")
    VISITOR_GROUPS.set(VISITOR_GROUPS.get() | service.tokens.groups_of(filter(None, tokens)))
    query, fields = (
        search_of(given, service.options.safe_search),
        parse_fields(given.get("fields", "*"), RESPONSE_FIELDS),
    )
    started = time.perf_counter()
    results, _ = service.search(query)
    body = response_body(
        given, query, results, time.perf_counter() - started, service, service.base_url(request) + PATH[1:]
    )
    indent = orjson.OPT_INDENT_2 * (given.get("prettyPrint", "").lower() not in ("false", "0"))
    return Response(orjson.dumps(select(body, fields), option=indent), media_type="application/json")


def error_response(cause: str, code: int) -> Response:
    """An error in the form that Google's clients read."""
    status, reason = _STATUSES.get(code, _STATUSES[400])
    errors = [{"message": cause, "domain": "global", "reason": reason}]
    return json_response(
        {"error": {"code": code, "message": cause, "errors": errors, "status": status}}, code
    )
