"""The document formats that are indexed. A new format is one reader module and one row of `FORMATS`."""

import re
from collections.abc import Iterable
from importlib import import_module
from pathlib import PurePosixPath
from typing import NamedTuple

from tse_spider.extract.content import NO_SELECTORS, Content, RawDocument, Selectors, UnreadableError
from tse_spider.extract.headers import apply_headers
from tse_spider.extract.language import language_of
from tse_spider.extract.sandbox import Sandbox
from tse_spider.extract.strings import file_name


class Format(NamedTuple):
    filetype: str  # the value of the `filetype:` filter
    media_types: tuple[str, ...]
    suffixes: tuple[str, ...]  # of a file's name; they decide when the media type is generic
    reader: str  # a module of this package with `read(RawDocument) -> Content`, imported on first use
    sandboxed: bool = False  # the reader runs in another process: call `extract` off the event loop
    binary: bool = False


FORMATS = (
    Format("html", ("text/html", "application/xhtml+xml"), (), "html"),
    Format("txt", ("text/plain",), (".txt",), "readers.text"),
    Format("md", ("text/markdown", "text/x-markdown"), (".md", ".markdown"), "readers.markdown", True),
    Format("pdf", ("application/pdf", "application/x-pdf"), (".pdf",), "readers.pdf", True, binary=True),
)
SANDBOX = Sandbox(max_memory=1536 << 20)
MAX_SECONDS = 30.0  # of CPU time for a sandboxed reader

_BY_MEDIA_TYPE = {media_type: format for format in FORMATS for media_type in format.media_types}
_BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}
_GENERIC_MEDIA_TYPES = ("", "text/plain", "application/octet-stream", "binary/octet-stream")
_LOCALE_DIRECTORY = re.compile(r"/([a-z]{2})[-_][A-Z]{2}/")  # `/pt-BR/`; `/it/` alone could mean anything


def format_of(url: str, content_type: str) -> Format | None:
    """The format that a URL and its Content-Type header announce, or None if it is not indexed."""
    media_type = content_type.replace(",", ";").partition(";")[0].strip().lower()
    suffix = PurePosixPath(file_name(url)).suffix.lower() if media_type in _GENERIC_MEDIA_TYPES else ""
    return _BY_SUFFIX.get(suffix) or _BY_MEDIA_TYPE.get(media_type or "text/html")


def extract(
    url: str,
    body: bytes,
    content_type: str,
    headers: Iterable[tuple[str, str]] = (),
    selectors: Selectors = NO_SELECTORS,
) -> Content:
    """Read the document at a canonical URL, given its Content-Type and the response's other headers.

    Every string in the result is valid in UTF-8 and holds no NUL. Raises `UnreadableError`.
    """
    if (format := format_of(url, content_type)) is None:
        raise UnreadableError("content-type", f"{content_type} is not a type that is indexed")
    document = RawDocument(
        url, body, content_type, [(name.lower(), value) for name, value in headers], selectors
    )
    reader = f"{__package__}.{format.reader}"
    content: Content = (
        SANDBOX.call(reader, "read", document, MAX_SECONDS)
        if format.sandboxed
        else import_module(reader).read(document)
    )
    content.filetype = format.filetype
    apply_headers(document, content)
    declared = content.language or next(iter(_LOCALE_DIRECTORY.findall(url)), "")
    content.language = language_of(content.sections, declared)
    return content
