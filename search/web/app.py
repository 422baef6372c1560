"""The Starlette application: its routes, middleware and error responses."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from search.common.processes import exit_with_parent
from search.errors import TseError
from search.index.arrayfile import COPIES, MAX_COPIED_BYTES
from search.web import custom_search
from search.web.api import ApiHandlers
from search.web.authentication import AuthenticationMiddleware
from search.web.mcp_endpoint import REQUEST_HEADERS, McpEndpoint
from search.web.metrics import MetricsMiddleware, metrics_response
from search.web.monitor import Monitor
from search.web.options import ServerOptions
from search.web.pages import PageHandlers
from search.web.responses import error_response
from search.web.security import SecurityMiddleware
from search.web.service import SearchService
from search.web.threads import HandlerThreads

STATIC = Path(__file__).parent / "static"


def create_app(options: ServerOptions, local: bool, monitor: Monitor | None = None) -> ASGIApp:
    """`local` says that the server listens on loopback only."""
    exit_with_parent()
    COPIES.limit = MAX_COPIED_BYTES // options.workers
    service = SearchService(options)
    pages = PageHandlers(service)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        with suppress(TseError):  # the first request reports it
            service.searcher.warm_up(wait=False)
        with service.tokens.config.following():
            async with service.usage_recorder.running():
                yield

    async def handle_error(request: Request, error: TseError | HTTPException) -> Response:
        if isinstance(error, TseError):
            cause, status = service.describe_error(error)
            error = HTTPException(status, cause)
        path = request.scope["path"]
        if path.startswith(custom_search.PATH):
            response = custom_search.error_response(error.detail, error.status_code)
        elif path.startswith(("/api/", "/healthz", "/mcp")):
            response = error_response(error.detail, error.status_code)
        else:
            response = pages.problem(error.detail, error.status_code, "../" * (path.count("/") - 1) or "./")
        response.headers.update(error.headers or {})
        return response

    async def handle_disconnect(request: Request, error: ClientDisconnect) -> Response:
        return Response(status_code=400)  # nobody receives it

    handlers = {TseError: handle_error, HTTPException: handle_error, ClientDisconnect: handle_disconnect}
    routes = _routes(service, pages, monitor or Monitor())
    starlette = Starlette(routes=routes, exception_handlers=handlers, lifespan=lifespan)  # type: ignore[arg-type]
    starlette.router.redirect_slashes = False
    app: ASGIApp = AuthenticationMiddleware(starlette, service.tokens, options, local)
    if options.origins:
        app = CORSMiddleware(
            app,
            allow_origins=options.origins,
            allow_methods=("GET", "POST"),
            allow_headers=("authorization", *REQUEST_HEADERS),
        )
    return MetricsMiddleware(
        SecurityMiddleware(app, local, options.public_url), [each.path for each in routes]
    )


def _routes(service: SearchService, pages: PageHandlers, monitor: Monitor) -> list[Route | Mount]:
    """Starlette runs the handlers that do not search in its own threads, so they never wait for a search."""
    api, searching = ApiHandlers(service, monitor), HandlerThreads().endpoint
    return [
        Route("/api/search", searching(api.search)),
        Route("/", searching(pages.search)),
        Route("/api/suggest", searching(api.suggest)),
        Route("/api/search.xml", searching(api.atom)),
        Route("/saved", searching(pages.saved)),
        Route("/api/click", api.click, methods=["POST"]),
        *custom_search.routes(service, searching),
        Route("/mcp", McpEndpoint(service)),
        Route("/healthz", api.health),
        Route("/metrics", partial(metrics_response, service, monitor)),
        *monitor.routes(service),
        Route("/opensearch.xml", api.opensearch),
        Route("/openapi.json", api.openapi),
        Route("/widget.js", lambda _: FileResponse(STATIC / "widget.js")),
        Route("/robots.txt", lambda _: FileResponse(STATIC / "robots.txt")),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
