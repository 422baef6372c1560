"""`/mcp`: the tools of `tse mcp` over streamable HTTP. It keeps no sessions, so any worker can answer."""

from functools import lru_cache, partial
from typing import TYPE_CHECKING

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from search.common.extras import missing_extra
from search.web.service import SearchService

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

REQUEST_HEADERS = ("content-type", "mcp-protocol-version", "mcp-method", "mcp-name")  # that clients send
_KEPT_SERVERS = 32


class McpEndpoint:
    """An ASGI application. The SDK takes a second to import, so the first request does that, in a thread."""

    def __init__(self, service: SearchService) -> None:
        self._service = service
        self._server_for = lru_cache(_KEPT_SERVERS)(self._create_server)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if not self._service.has_allowed_origin(request):
            raise HTTPException(403, "this origin may not use MCP; see --allow-origin")
        server = await run_in_threadpool(self._server, request.state.groups)
        from mcp.server.transport_security import TransportSecuritySettings

        already_checked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(
            json_response=True, stateless_http=True, transport_security=already_checked
        )
        sessions = server.session_manager  # made by that call, and good for one `run`
        async with sessions.run():
            await sessions.handle_request(scope, receive, send)

    def _server(self, groups: frozenset[str]) -> "MCPServer":
        """A server's instructions describe the pages that its groups see, so it changes with them."""
        overview = self._service.searcher.overview()
        return self._server_for(groups, (overview.pages, *overview.sites))

    def _create_server(self, groups: frozenset[str], _pages: object) -> "MCPServer":
        if missing := missing_extra("mcp"):
            raise HTTPException(501, f"this needs {missing}")
        from search.mcp.tools import create_server

        options = self._service.options
        html_of = partial(options.original_html, options.data) if options.original_html else lambda _: ""
        return create_server(
            self._service.searcher.for_groups(groups), html_of, options.safe_search == "always"
        )
