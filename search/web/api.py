"""The endpoints for programs."""

from datetime import UTC, datetime
from urllib.parse import urlencode, urlsplit

from starlette.requests import Request
from starlette.responses import Response

from search.errors import MissingIndexError
from search.query.paging import next_offset
from search.web.openapi import openapi_document
from search.web.responses import error_response, json_response, template_response
from search.web.service import Service, question_of


class ApiHandlers:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._endpoints = service.endpoints

    def search(self, request: Request) -> Response:
        values = self._service.read(self._endpoints.search, request)
        return json_response(self._service.ask(question_of(values)).results.as_json())

    def atom(self, request: Request) -> Response:
        values = self._service.read(self._endpoints.search, request)
        results = self._service.ask(question_of(values)).results
        base = self._service.base_url(request)
        offset, limit = values["offset"], values["limit"]
        offsets = {"self": offset, "first": 0}
        if offset:
            offsets["previous"] = max(offset - limit, 0)
        if following := next_offset(results, offset, limit):
            offsets["next"] = following
        spelled = self._endpoints.search.spelled
        return template_response(
            "results.xml",
            media_type="application/atom+xml",
            title=self._service.options.title,
            base=base,
            links={
                relation: f"{base}api/search.xml?{urlencode(spelled(values | {'offset': start}))}"
                for relation, start in offsets.items()
            },
            results=results,
            offset=offset,
            limit=limit,
            now=datetime.now(UTC).isoformat(timespec="seconds"),
        )

    def suggest(self, request: Request) -> Response:
        values = self._service.read(self._endpoints.suggest, request)
        text = values.pop("q")
        suggestions = self._service.engine.suggest(text, **values)
        return json_response([text, suggestions], media_type="application/x-suggestions+json")

    def click(self, request: Request) -> Response:
        """Hits link straight to their pages and report here on the side, so nothing ever redirects."""
        url = self._endpoints.click.read(request)["url"]
        if not self._is_from_our_pages(request):
            return error_response("this origin may not report clicks; see --allow-origin", 403)
        if self._service.engine.searcher().page(url, safe=False) is None:
            return error_response("url is not a page in the index", 404)
        self._service.usage_recorder.count_click(request.client.host if request.client else "", url)
        return Response(status_code=204)

    def description(self, request: Request) -> Response:
        return template_response(
            "opensearch.xml",
            media_type="application/opensearchdescription+xml",
            title=self._service.options.title,
            base=self._service.base_url(request),
        )

    def openapi(self, request: Request) -> Response:
        return json_response(openapi_document(self._endpoints, self._service.base_url(request)))

    def health(self, request: Request) -> Response:
        try:
            overview = self._service.engine.searcher().overview()
            return json_response(
                {"status": "partial" if overview.missing_shards else "ok", "pages": overview.pages}
            )
        except MissingIndexError:
            return json_response({"status": "waiting", "pages": 0})

    def _is_from_our_pages(self, request: Request) -> bool:
        origin = request.headers.get("origin")
        if origin is None or request.headers.get("sec-fetch-site") == "same-origin":
            return True
        own = urlsplit(self._service.base_url(request))
        return not {origin, "*"}.isdisjoint({f"{own.scheme}://{own.netloc}", *self._service.options.origins})
