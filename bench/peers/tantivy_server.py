"""The peer of the serving benchmark: tantivy-py behind TSE's own middleware, parameters, JSON and server."""

import sys

import tantivy
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from search.common.terminal import say
from search.web.parameters import QueryStringCodec, SearchParameters
from search.web.responses import json_response
from search.web.security import SecurityMiddleware
from search.web.server import listen, run


def create_app() -> ASGIApp:
    index = tantivy.Index.open(sys.argv[1])
    searcher, schema = index.searcher(), index.schema
    codec = QueryStringCodec("on")

    def describe(score: float, page: tantivy.Document, snippets: tantivy.SnippetGenerator) -> dict:
        snippet = snippets.snippet_from_doc(page)
        return {
            "url": page.get_first("url"),
            "title": page.get_first("title"),
            "snippet": snippet.fragment(),
            "marks": [(span.start, span.end) for span in snippet.highlighted()],
            "score": score,
        }

    async def search(request: Request) -> Response:
        values = codec.decode(SearchParameters, request)
        query = index.parse_query(" ".join(f"+{word}" for word in values.q.split()), ["title", "body"])
        found = searcher.search(query, values.limit, count=True)
        snippets = tantivy.SnippetGenerator.create(searcher, query, schema, "body")
        hits = [describe(score, searcher.doc(address), snippets) for score, address in found.hits]
        return json_response({"query": values.q, "total": found.count, "hits": hits})

    health = Route("/healthz", lambda _: json_response({"pages": searcher.num_docs}))
    return SecurityMiddleware(
        Starlette(routes=[Route("/api/search", search), health]), local=True, public_url=None
    )


if __name__ == "__main__":
    with listen("127.0.0.1", 0) as listener:
        say(f"Serving at http://127.0.0.1:{listener.getsockname()[1]}/")
        run(create_app, listener, workers=1, behind_proxy=False)
