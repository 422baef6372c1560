"""The OpenAPI document, generated from the structs of the parameters and the classes of the results."""

from importlib.metadata import version
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import FieldInfo, fields

from search.results import Results
from search.web.parameters import QueryStringCodec, SearchParameters, SuggestParameters, UrlParameters

Json = dict[str, Any]
Suggestions = Annotated[tuple[str, list[str]], Meta(description="The text, then its completions.")]

_DESCRIPTIONS = {
    "total": "Exact. It includes folded near-duplicates, but no banned or hidden page.",
    "corrected": "The query that was answered instead.",
    "suggestion": "A query to offer, which was not the one answered.",
    "sections": "Up to three further sections of the page that match, best first.",
    "relaxed": "Whether the hits may lack some of the words.",
    "hidden": "Matching pages that safe search left out.",
    "missing_shards": "Shards that are down. Unless it is 0, the results are incomplete.",
    "more": "Whether a larger offset gives further hits.",
    "link": "The page's URL, with the fragment of the snippet's section.",
    "date": "When the page was modified, or else published, in ISO 8601.",
    "snippet": "The best passage, as plain text.",
    "marks": "Start and end of each match in the snippet, in code points.",
    "score": "Comparable only within one response.",
    "explanation": "Each signal's share of the score.",
}


class Health(Struct):
    """The status is `waiting` until there is an index, and `partial` while a shard is down."""

    status: Literal["ok", "waiting", "partial"]
    pages: int


class Error(Struct):
    error: Annotated[str, Meta(description="The cause, in one line.")]


class Duplicate(Struct):
    url: str
    title: str


def _parameter(field: FieldInfo, default: object) -> Json:
    schema = msgspec.json.schema(field.type) | ({} if field.required else {"default": default})
    description = {"description": schema.pop("description")}
    return {"name": field.name, "in": "query", "required": field.required, "schema": schema} | description


def openapi_document(codec: QueryStringCodec, base_url: str) -> Json:
    (results, suggestions, health, error, duplicate), schemas = msgspec.json.schema_components(
        (Results, Suggestions, Health, Error, Duplicate), ref_template="#/components/schemas/{name}"
    )
    schemas["Hit"]["properties"]["duplicates"] = {"type": "array", "items": duplicate}
    del schemas["Hit"]["properties"]["has_saved_text"]  # only the search page uses it
    for schema in (schemas["Results"], schemas["Hit"]):
        schema["required"] = [name for name in schema["properties"] if name != "explanation"]
        for name in schema["properties"].keys() & _DESCRIPTIONS:
            schema["properties"][name]["description"] = _DESCRIPTIONS[name]

    def response(description: str, schema: Json = error, media_type: str = "application/json") -> Json:
        return {"description": description, "content": {media_type: {"schema": schema}}}

    def operation(name: str, summary: str, struct: type[Struct], responses: Json) -> Json:
        parameters = [_parameter(field, codec.default(struct, field.name)) for field in fields(struct)]
        responses["400"] = response("A parameter, the query or the Host header is wrong.")
        responses["503"] = response("The index is missing or cannot be read.")
        return {"operationId": name, "summary": summary, "parameters": parameters, "responses": responses}

    found = {"200": response("One page of hits.", results)}
    feed = {"200": response("One page of hits.", {"type": "string"}, "application/atom+xml")}
    completed = {"200": response("Completions.", suggestions, "application/x-suggestions+json")}
    clicked = {
        "204": {"description": "The click was counted."},
        "403": response("The page that sent it has an origin that is not allowed."),
        "404": response("The index has no such page."),
    }
    running = {"200": response("The server is up.", health)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "TSE search", "version": version("tse")},
        "servers": [{"url": base_url.rstrip("/")}],
        "paths": {
            "/api/search": {"get": operation("search", "Search", SearchParameters, found)},
            "/api/search.xml": {"get": operation("searchAtom", "Search, as Atom", SearchParameters, feed)},
            "/api/suggest": {"get": operation("suggest", "Complete a query", SuggestParameters, completed)},
            "/api/click": {"post": operation("click", "Report a click on a hit", UrlParameters, clicked)},
            "/healthz": {"get": operation("health", "Check the server", Struct, running)},
        },
        "components": {"schemas": schemas},
    }
