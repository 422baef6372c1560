"""The handlers of the HTTP API."""

from datetime import UTC, datetime
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response

from search.errors import MissingIndexError
from search.query.limits import next_offset
from search.web.completion import suggestions_for
from search.web.monitor import Monitor
from search.web.openapi import openapi_document
from search.web.parameters import SearchParameters, SuggestParameters, UrlParameters
from search.web.responses import error_response, json_response, template_response
from search.web.service import SearchService


class ApiHandlers:
    def __init__(self, service: SearchService, monitor: Monitor) -> None:
        self._service, self._codec, self._monitor = service, service.codec, monitor

    def search(self, request: Request) -> Response:
        results, _ = self._service.search(self._codec.decode(SearchParameters, request))
        return json_response(results.as_json())

    def atom(self, request: Request) -> Response:
        query = self._codec.decode(SearchParameters, request)
        results, _ = self._service.search(query)
        offsets = {"self": query.offset, "first": 0}
        if query.offset:
            offsets["previous"] = max(query.offset - query.limit, 0)
        if following := next_offset(results, query.offset, query.limit):
            offsets["next"] = following
        links = {name: urlencode(self._codec.encode(query, offset=at)) for name, at in offsets.items()}
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return self._xml(request, "results.xml", "atom", links=links, results=results, query=query, now=now)

    def suggest(self, request: Request) -> Response:
        query = self._codec.decode(SuggestParameters, request)
        suggestions = suggestions_for(self._service.searcher, query, query.limit)
        return json_response([query.q, suggestions], media_type="application/x-suggestions+json")

    def click(self, request: Request) -> Response:
        """Count a click. Hits link straight to their pages, so this never redirects."""
        url = self._codec.decode(UrlParameters, request).url
        if not self._service.has_allowed_origin(request):
            return error_response("this origin may not report clicks; see --allow-origin", 403)
        if not self._service.searcher.has_page(url, safe=False):
            return error_response("url is not a page in the index", 404)
        self._service.usage_recorder.count_click(request.client.host if request.client else "", url)
        return Response(status_code=204)

    def opensearch(self, request: Request) -> Response:
        return self._xml(request, "opensearch.xml", "opensearchdescription")

    def openapi(self, request: Request) -> Response:
        return json_response(openapi_document(self._codec, self._service.base_url(request)))

    def health(self, request: Request) -> Response:
        further = self._monitor.health(request.state.groups)
        try:
            overview = self._service.searcher.overview()
        except MissingIndexError:
            return json_response({"status": "waiting", "pages": 0} | further)
        return json_response(
            {"status": "partial" if overview.missing_shards else "ok", "pages": overview.pages} | further
        )

    def _xml(self, request: Request, template: str, subtype: str, **values: object) -> Response:
        values |= {"title": self._service.options.title, "base": self._service.base_url(request)}
        return template_response(template, 200, f"application/{subtype}+xml", **values)
