"""The query-string parameters of each endpoint. They drive parsing, links and the OpenAPI document."""

import re
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_args
from urllib.parse import parse_qsl

import msgspec
from msgspec import Meta, Struct
from starlette.requests import Request

from search.common.wording import whole_number
from search.errors import UsageError
from search.index.fields import FILTERS
from search.query.limits import MATCHES, MAX_LIMIT, MAX_OFFSET, MAX_QUERY_LENGTH, RANKS, SORTS

PAGE_SIZE = 10
SUGGESTIONS = 8
_SWITCHES = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}

QueryText = Annotated[str, Meta(max_length=MAX_QUERY_LENGTH, description="The query.")]
# Fully escaped, a URL of this length still fits the 64 KB that uvicorn reads of a request line.
Url = Annotated[str, Meta(max_length=5000, description="The url of a hit.")]
# A filter's value becomes part of a query, so it must hold no query syntax.
FilterValue = Annotated[
    str,
    Meta(
        pattern=r"^([A-Za-z0-9_\[][A-Za-z0-9._:/%~\[\]-]{0,254})?$",
        description="A filter, as in the query syntax.",
    ),
]
Date = Annotated[
    str, Meta(pattern=r"^(\d{4}(-\d\d){0,2})?$", description="A year, month or day, as in the query syntax.")
]
FILTER_TYPES = {row.name: FilterValue for row in FILTERS if row.heading} | {"after": Date, "before": Date}
Safe = Annotated[bool, Meta(description="Leave out adult pages.")]

T = TypeVar("T", bound=Struct)


if TYPE_CHECKING:

    class _QueryAndFilters(Struct):
        q: str = ""

else:  # one parameter for each filter
    _QueryAndFilters = msgspec.defstruct(
        "_QueryAndFilters",
        [("q", QueryText, ""), *((name, kind, "") for name, kind in FILTER_TYPES.items())],
        kw_only=True,
    )


class FilterParameters(_QueryAndFilters):
    @property
    def within(self) -> str:
        """The filters in query syntax."""
        return " ".join(f"{name}:{value}" for name in FILTER_TYPES if (value := getattr(self, name)))


class QueryParameters(FilterParameters, kw_only=True):
    """What the search page and the search API have in common."""

    match: Annotated[Literal[MATCHES], Meta(description="Whether a page needs every word.")] = "auto"  # type: ignore[valid-type]
    sort: Annotated[Literal[SORTS], Meta(description="By date: newest first, undated last.")] = "relevance"  # type: ignore[valid-type]
    safe: Safe = True
    correct: Annotated[bool, Meta(description="Correct words that are on no page.")] = True
    fold: Annotated[bool, Meta(description="Fold near-duplicates under the best of them.")] = True
    typing: Annotated[bool, Meta(description="Complete the last word. The search is not counted.")] = False
    count: Annotated[bool, Meta(description="Count the search in the owner's report.")] = True


class SearchParameters(QueryParameters, kw_only=True):
    q: Annotated[QueryText, Meta(min_length=1)]
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT, description="The most hits to return.")] = PAGE_SIZE
    offset: Annotated[int, Meta(ge=0, le=MAX_OFFSET, description="How many hits to skip.")] = 0
    rank: Annotated[Literal[RANKS], Meta(description="How to score the hits.")] = "default"  # type: ignore[valid-type]
    snippets: Annotated[bool, Meta(description="Find each hit's best passage.")] = True
    explain: Annotated[bool, Meta(description="Give each signal's share of the score.")] = False


class PageParameters(QueryParameters, kw_only=True):
    page: Annotated[int, Meta(ge=1, le=MAX_OFFSET // PAGE_SIZE + 1)] = 1

    def as_search(self) -> SearchParameters:
        shared = {name: getattr(self, name) for name in QueryParameters.__struct_fields__}
        return SearchParameters(**shared, offset=(self.page - 1) * PAGE_SIZE)


class SuggestParameters(FilterParameters, kw_only=True):
    q: QueryText
    limit: Annotated[int, Meta(ge=1, le=20, description="The most suggestions to return.")] = SUGGESTIONS
    safe: Safe = True


class UrlParameters(Struct):
    url: Url


class SavedParameters(UrlParameters):
    """`section` and `quote` say which passage the hit showed."""

    section: Url = ""
    quote: QueryText = ""


class QueryStringCodec:
    """Converts between query strings and the structs above. `safe_search` is the server's option."""

    def __init__(self, safe_search: str) -> None:
        self._forced = {"safe": True} if safe_search == "always" else {}
        self._defaults = {"safe": safe_search != "off"}

    def decode(self, struct: type[T], request: Request) -> T:
        """Unknown parameters are ignored, because shared links often gain some. Raises UsageError."""
        fields = _fields(struct)
        given: dict[str, object] = {}
        for name, text in parse_qsl(request.scope["query_string"].decode(errors="replace"), True):
            if name in given:
                raise UsageError(f"{name} is given twice")
            if name in fields:
                given[name] = _CONVERTERS.get(type(fields[name].default), str)(text)
        try:
            return msgspec.convert(self._defaults | given | self._forced, struct)
        except msgspec.ValidationError as error:
            name = re.findall(r"(\w+)`", str(error))[-1]  # the message ends with the field
            raise UsageError(f"{name} {_problem(fields[name].type, given.get(name, ...))}") from error

    def encode(self, parameters: Struct, **changes: object) -> dict[str, str]:
        """The values, after the changes, that differ from their defaults."""
        return {
            name: ("on" if value else "off") if isinstance(value, bool) else str(value)
            for name, value in (msgspec.structs.asdict(parameters) | changes).items()
            if value != self.default(type(parameters), name)
        }

    def default(self, struct: type[Struct], name: str) -> Any:
        return self._defaults.get(name, _fields(struct)[name].default)


_CONVERTERS: dict[type, Any] = {bool: _SWITCHES.get, int: whole_number}  # each gives None for bad text
_fields = cache(lambda struct: {field.name: field for field in msgspec.structs.fields(struct)})


def _problem(annotation: Any, value: object) -> str:
    """Why a value was refused, in words for people. `...` stands for a missing value."""
    schema = msgspec.json.schema(annotation)
    if value in (..., "") and "maxLength" in schema:
        return "is missing" if value is ... else "is empty"
    if "enum" in schema:
        return f"must be one of {', '.join(get_args(get_args(annotation)[0]))}"
    if "maximum" in schema:
        return f"must be a whole number from {schema['minimum']} to {schema['maximum']:,}"
    if "maxLength" in schema:
        return f"is longer than {schema['maxLength']:,} characters"
    if annotation is Date:
        return "must be a year, month or day, such as 2026, 2026-06 or 2026-06-01"
    if "pattern" in schema:
        return "must be one plain value in ASCII, such as example.com, de or pdf"
    return "must be on or off"
