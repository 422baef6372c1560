"""Builds JSON, HTML and XML responses. Crawled and typed text is always escaped."""

import re
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

import orjson
from markupsafe import Markup, escape
from starlette.responses import Response
from starlette.types import Message, Send

from search.common.templates import templates_in
from search.common.terminal import printable
from search.results import Span, pieces

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def json_response(value: object, status: int = 200, media_type: str = "application/json") -> Response:
    return Response(orjson.dumps(value), status, media_type=media_type)


def error_response(cause: str, status: int) -> Response:
    return json_response({"error": cause}, status)


def adding_headers(send: Send, headers: Sequence[tuple[bytes, bytes]]) -> Send:
    def send_with_headers(message: Message) -> Awaitable[None]:
        if message["type"] == "http.response.start":
            message["headers"] = [*message["headers"], *headers]
        return send(message)

    return send_with_headers


def template_response(
    name: str, status: int = 200, media_type: str = "text/html", **values: object
) -> Response:
    text = _templates.get_template(name).render(values)
    return Response(_NOT_IN_XML.sub(" ", text), status, media_type=f"{media_type}; charset=utf-8")


@dataclass(slots=True)
class HighlightedText:
    """Text with the sorted spans that match. Templates escape it, and put <mark> around each span."""

    text: str
    marks: Sequence[Span]

    def __html__(self) -> str:
        return "".join(
            f"<mark>{escape(piece)}</mark>" if marked else escape(piece)
            for piece, marked in pieces(self.text, self.marks)
        )


def paragraphs(lines: HighlightedText) -> Markup:
    return Markup("".join(f"<p>{line}</p>" for line in lines.__html__().split("\n") if line.strip()))


def is_public(url: str) -> bool:
    """Whether a page may link to the URL. A browser refuses a file: link, and javascript: could run code."""
    return url.startswith(("http://", "https://"))


def breadcrumbs(url: str) -> list[str]:
    """A URL as people read it: the host, then each step of the path."""
    parts = urlsplit(url)
    steps = [parts.netloc, *parts.path.split("/"), parts.query and f"?{parts.query}"]
    return [printable(unquote(step)) for step in steps if step]


_templates = templates_in("search.web", "templates")
_templates.tests.update(public=is_public)
_templates.filters.update(
    paragraphs=paragraphs,
    breadcrumbs=breadcrumbs,
    quoted=lambda text: quote(text, safe=""),
)
