"""The parameters of a request. Each is defined once, for reading it and for the OpenAPI document."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from starlette.requests import Request

from search.common.wording import whole_number
from search.errors import UsageError
from search.query.limits import MATCHES, MAX_LIMIT, MAX_OFFSET, MAX_QUERY_LENGTH, RANKS
from search.web.completion import SUGGESTIONS

PAGE_SIZE = 10
MAX_URL_LENGTH = 5000  # fully escaped, it still fits the 64 KB that uvicorn reads of a request line
MAX_SUGGESTIONS = 20


@dataclass(frozen=True)
class Text:
    description: str
    longest: int
    default: str | None = None  # None: required
    shortest: int = 0

    def read(self, name: str, text: str) -> str:
        if len(text) < self.shortest:
            raise UsageError(f"{name} is empty")
        if len(text) > self.longest:
            raise UsageError(f"{name} is longer than {self.longest:,} characters")
        return text

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "minLength": self.shortest, "maxLength": self.longest}


@dataclass(frozen=True)
class Filter:
    """A value that goes into the query, and so must hold no query syntax."""

    description: str
    default: str = ""
    PATTERN = r"^([A-Za-z0-9_\[][A-Za-z0-9._:/%~\[\]-]{0,254})?$"

    def read(self, name: str, text: str) -> str:
        if not re.fullmatch(self.PATTERN, text):
            raise UsageError(f"{name} must be one plain value in ASCII, such as example.com, de or pdf")
        return text

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "pattern": self.PATTERN}


@dataclass(frozen=True)
class Number:
    description: str
    least: int
    most: int
    default: int

    def read(self, name: str, text: str) -> int:
        if (number := whole_number(text, self.least, self.most)) is None:
            raise UsageError(f"{name} must be a whole number from {self.least} to {self.most:,}")
        return number

    def schema(self) -> dict[str, Any]:
        return {"type": "integer", "minimum": self.least, "maximum": self.most, "default": self.default}


@dataclass(frozen=True)
class Choice:
    description: str
    choices: Sequence[str]
    default: str

    def read(self, name: str, text: str) -> str:
        if text not in self.choices:
            raise UsageError(f"{name} must be one of {', '.join(self.choices)}")
        return text

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.choices), "default": self.default}


@dataclass(frozen=True)
class Switch:
    description: str
    default: bool
    SPELLINGS = ("on", "off", "true", "false", "1", "0")

    def read(self, name: str, text: str) -> bool:
        if text not in self.SPELLINGS:
            raise UsageError(f"{name} must be on or off")
        return text in self.SPELLINGS[::2]

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.SPELLINGS), "default": "on" if self.default else "off"}


class Parameters:
    """The parameters of one endpoint."""

    def __init__(self, **kinds: Text | Filter | Number | Choice | Switch) -> None:
        self.kinds = kinds
        self.defaults: dict[str, Any] = {name: kind.default for name, kind in kinds.items()}
        self._required = [name for name, default in self.defaults.items() if default is None]

    def read(self, request: Request) -> dict[str, Any]:
        """Every parameter's value. Unknown ones are ignored, since links gather them as they travel."""
        given: dict[str, Any] = {}
        for name, text in parse_qsl(request.scope["query_string"].decode(errors="replace"), True):
            if name in given:
                raise UsageError(f"{name} is given twice")
            if name in self.kinds:
                given[name] = self.kinds[name].read(name, text)
        for name in self._required:
            if name not in given:
                raise UsageError(f"{name} is missing")
        return self.defaults | given

    def spelled(self, values: Mapping[str, Any]) -> dict[str, str]:
        """The values that differ from the defaults, as `read` takes them."""
        return {
            name: ("on" if value else "off") if isinstance(value, bool) else str(value)
            for name, value in values.items()
            if value != self.defaults[name]
        }


FILTERS = {
    "site": Filter("Only pages of this host."),
    "lang": Filter("Only pages in this language, such as de."),
    "filetype": Filter("Only this type of file, such as html or pdf."),
}


class Endpoints:
    """The parameters of every endpoint, given the server's default for safe search."""

    def __init__(self, safe_by_default: bool) -> None:
        optional_query = Text("The query.", MAX_QUERY_LENGTH, default="")
        url = Text("The url of a hit.", MAX_URL_LENGTH)
        safe = Switch("Leave out adult pages.", safe_by_default)
        shared: dict[str, Filter | Choice | Switch] = {
            **FILTERS,
            "match": Choice("Whether a page needs all of the words.", MATCHES, "auto"),
            "safe": safe,
            "correct": Switch("Correct words that no page holds.", True),
            "fold": Switch("Fold near-duplicates under the best of them.", True),
            "typing": Switch("The last word may be unfinished. The search is not counted.", False),
        }
        self.search = Parameters(
            q=Text(
                "The query. One without a word, or with broken syntax, gets a 400.",
                MAX_QUERY_LENGTH,
                shortest=1,
            ),
            limit=Number("The most hits to return.", 1, MAX_LIMIT, PAGE_SIZE),
            offset=Number("How many hits to skip.", 0, MAX_OFFSET, 0),
            rank=Choice("How to order the hits.", RANKS, "default"),
            snippets=Switch("Find each hit's best passage.", True),
            explain=Switch("Give each signal's share of the score.", False),
            **shared,
        )
        page_number = Number("Which page of hits.", 1, MAX_OFFSET // PAGE_SIZE + 1, 1)
        self.page = Parameters(q=optional_query, **shared, page=page_number)
        self.suggest = Parameters(
            q=Text("What has been typed.", MAX_QUERY_LENGTH),
            limit=Number("The most to return.", 1, MAX_SUGGESTIONS, SUGGESTIONS),
            safe=safe,
        )
        self.saved = Parameters(url=url, **self.page.kinds)  # the rest is the way back to the results
        self.click = Parameters(url=url)
