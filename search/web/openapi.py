"""The OpenAPI description of the endpoints."""

from importlib.metadata import version
from typing import Any

from search.web.parameters import Endpoints, Parameters

Json = dict[str, Any]


def _typed(kind: str | list[str], description: str, **more: Any) -> Json:
    return {"type": kind, "description": description, **more}


def _object(optional: Json | None = None, **required: Json) -> Json:
    return {"type": "object", "required": list(required), "properties": required | (optional or {})}


def _named(schema: str) -> Json:
    return {"$ref": f"#/components/schemas/{schema}"}


_STRING = {"type": "string"}
_SPAN = {"type": "array", "items": {"type": "integer", "minimum": 0}, "minItems": 2, "maxItems": 2}
_SCHEMAS = {
    "Hit": _object(
        url=_typed("string", "The page."),
        link=_typed("string", "The page, with the fragment of the snippet's section."),
        title=_typed("string", "Plain text."),
        snippet=_typed("string", "The best passage, as plain text."),
        score=_typed("number", "Comparable within one reply only."),
        heading=_typed("string", "Of the snippet's section."),
        marks=_typed("array", "Start and end of each match in the snippet, in code points.", items=_SPAN),
        duplicates=_typed("array", "Folded near-duplicates.", items=_object(url=_STRING, title=_STRING)),
        optional={
            "explanation": _typed(
                "object", "Each signal's share of the score.", additionalProperties={"type": "number"}
            )
        },
    ),
    "Results": _object(
        query=_typed("string", "As it was asked."),
        total=_typed("integer", "Exact. Counts folded near-duplicates, and no banned or hidden page."),
        corrected=_typed(["string", "null"], "The query that was answered instead."),
        relaxed=_typed("boolean", "Whether the hits may lack some of the words."),
        hidden=_typed("integer", "Matching pages that safe search left out."),
        missing_shards=_typed("integer", "Shards that are down. Unless it is 0, the answer is incomplete."),
        more=_typed("boolean", "Whether a larger offset gives further hits."),
        hits=_typed("array", "Best first.", items=_named("Hit")),
    ),
    "Suggestions": _typed(
        "array",
        "The text, then its completions.",
        items={"oneOf": [_STRING, {"type": "array", "items": _STRING}]},
        minItems=2,
        maxItems=2,
    ),
    "Health": _object(
        status=_typed(
            "string", "waiting: no index yet; partial: a shard is down.", enum=["ok", "waiting", "partial"]
        ),
        pages=_typed("integer", "How many can be found."),
    ),
    "Error": _object(error=_typed("string", "The cause, in one line.")),
}


def _reply(description: str, schema: Json, media_type: str = "application/json") -> Json:
    return {"description": description, "content": {media_type: {"schema": schema}}}


def _operation(name: str, summary: str, parameters: Parameters, replies: Json) -> Json:
    return {
        "operationId": name,
        "summary": summary,
        "parameters": [
            {
                "name": parameter,
                "in": "query",
                "description": kind.description,
                "required": kind.default is None,
                "schema": kind.schema(),
            }
            for parameter, kind in parameters.kinds.items()
        ],
        "responses": {
            **replies,
            "400": _reply("A parameter, the query or the Host header is wrong.", _named("Error")),
            "503": _reply("The index is missing or cannot be read.", _named("Error")),
        },
    }


def openapi_document(endpoints: Endpoints, base_url: str) -> Json:
    results = {"200": _reply("One page of hits.", _named("Results"))}
    feed = {"200": _reply("One page of hits.", _STRING, "application/atom+xml")}
    completions = {"200": _reply("Completions.", _named("Suggestions"), "application/x-suggestions+json")}
    click = {
        "204": {"description": "Noted."},
        "403": _reply("Sent by a page of an origin that is not allowed.", _named("Error")),
        "404": _reply("The index has no such page.", _named("Error")),
    }
    health = {"200": _reply("The server is up.", _named("Health"))}
    return {
        "openapi": "3.1.0",
        "info": {"title": "TSE search", "version": version("tse")},
        "servers": [{"url": base_url.rstrip("/")}],
        "paths": {
            "/api/search": {"get": _operation("search", "Search", endpoints.search, results)},
            "/api/search.xml": {"get": _operation("searchAtom", "Search, as Atom", endpoints.search, feed)},
            "/api/suggest": {
                "get": _operation("suggest", "Complete a query", endpoints.suggest, completions)
            },
            "/api/click": {
                "post": _operation("click", "Report that a hit was chosen", endpoints.click, click)
            },
            "/healthz": {"get": _operation("health", "Check the server", Parameters(), health)},
        },
        "components": {"schemas": _SCHEMAS},
    }
