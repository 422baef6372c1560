"""The routes, and how a failure becomes a reply."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from search.errors import MissingIndexError, TseError
from search.web.api import ApiHandlers
from search.web.completion import Engine
from search.web.options import ServerOptions
from search.web.pages import PageHandlers
from search.web.responses import error_response
from search.web.security import SecurityMiddleware
from search.web.service import Service
from search.web.threads import HandlerThreads

STATIC = Path(__file__).parent / "static"


def create_app(options: ServerOptions, engine: Engine, local: bool) -> ASGIApp:
    """`local` says that the server listens on loopback only."""
    service = Service(options, engine)
    api, pages = ApiHandlers(service), PageHandlers(service)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        with suppress(MissingIndexError):
            engine.searcher()
        async with service.usage_recorder.running():
            yield

    def failure_response(request: Request, cause: str, status: int) -> Response:
        path = request.scope["path"]
        if path.startswith(("/api/", "/healthz")):
            return error_response(cause, status)
        return pages.problem(cause, status, root="../" * (path.count("/") - 1) or "./")

    async def failed(request: Request, error: Exception) -> Response:
        assert isinstance(error, TseError)
        return failure_response(request, *service.explain(error))

    async def refused(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        reply = failure_response(request, error.detail, error.status_code)
        reply.headers.update(error.headers or {})
        return reply

    starlette = Starlette(
        routes=_routes(api, pages),
        exception_handlers={TseError: failed, HTTPException: refused},
        lifespan=lifespan,
    )
    starlette.router.redirect_slashes = False
    app: ASGIApp = starlette
    if options.origins:
        app = CORSMiddleware(app, allow_origins=options.origins, allow_methods=("GET", "POST"))
    return SecurityMiddleware(app, local, options.public_url)


def _routes(api: ApiHandlers, pages: PageHandlers) -> list[Route | Mount]:
    """Starlette runs the other handlers in its own threads, so they never wait behind a search."""
    searching = HandlerThreads().endpoint
    return [
        Route("/api/search", searching(api.search)),
        Route("/", searching(pages.search)),
        Route("/api/suggest", searching(api.suggest)),
        Route("/api/search.xml", searching(api.atom)),
        Route("/api/click", api.click, methods=["POST"]),
        Route("/saved", searching(pages.saved)),
        Route("/healthz", api.health),
        Route("/opensearch.xml", api.description),
        Route("/openapi.json", api.openapi),
        Route("/widget.js", lambda _: FileResponse(STATIC / "widget.js")),
        Route("/robots.txt", lambda _: FileResponse(STATIC / "robots.txt")),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
