"""The document formats that are indexed. A new format is one reader module and one row of `FORMATS`."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple, cast

from tse_spider.extract.content import NO_SELECTORS, Content, RawDocument, Selectors, UnreadableError
from tse_spider.extract.headers import apply_headers
from tse_spider.extract.language import language_of
from tse_spider.extract.sandbox import Sandbox
from tse_spider.extract.strings import one_line, storable
from tse_spider.protocols.file_names import file_name


class Format(NamedTuple):
    filetype: str  # the value of the `filetype:` filter
    media_types: tuple[str, ...]
    suffixes: tuple[str, ...]  # of a file's name; they decide unless the media type is exact
    reader: str  # a module of this package with `read(RawDocument) -> Content`, imported on first use
    sandboxed: bool = False  # the reader runs in another process, with limits on time and memory
    binary: bool = False


def _office(filetype: str, media_type: str, *other_suffixes: str) -> Format:
    suffixes = (f".{filetype}", *other_suffixes)
    return Format(filetype, (f"application/{media_type}",), suffixes, "readers.office", True, binary=True)


_OOXML = "vnd.openxmlformats-officedocument"
FORMATS = (
    Format("html", ("text/html", "application/xhtml+xml"), (), "html"),
    Format("txt", ("text/plain",), (".txt",), "readers.text"),
    Format("md", ("text/markdown", "text/x-markdown"), (".md", ".markdown"), "readers.markdown", True),
    Format("pdf", ("application/pdf", "application/x-pdf"), (".pdf",), "readers.pdf", True, binary=True),
    Format("csv", ("text/csv", "application/csv"), (".csv",), "readers.delimited", True),
    Format("tsv", ("text/tab-separated-values",), (".tsv",), "readers.delimited", True),
    Format("ipynb", ("application/x-ipynb+json",), (".ipynb",), "readers.notebook", True),
    Format("rst", ("text/x-rst", "text/prs.fallenstein.rst"), (".rst",), "readers.restructured_text", True),
    _office("docx", f"{_OOXML}.wordprocessingml.document", ".docm", ".dotx"),
    _office("xlsx", f"{_OOXML}.spreadsheetml.sheet", ".xlsm", ".xlsb", ".xltx"),
    _office("pptx", f"{_OOXML}.presentationml.presentation", ".pptm", ".ppsx", ".potx"),
    _office("doc", "msword"),
    _office("xls", "vnd.ms-excel"),
    _office("ppt", "vnd.ms-powerpoint", ".pps"),
    _office("odt", "vnd.oasis.opendocument.text"),
    _office("ods", "vnd.oasis.opendocument.spreadsheet"),
    _office("odp", "vnd.oasis.opendocument.presentation"),
    _office("epub", "epub+zip"),
    _office("rtf", "rtf")._replace(media_types=("application/rtf", "text/rtf")),
)
# A download that has neither a type nor a suffix. Its first bytes tell its format.
UNNAMED = Format("", ("application/octet-stream",), (), "readers.unnamed", True, binary=True)
SIGNATURES = (b"%PDF", b"PK\3\4", b"\xd0\xcf\x11\xe0", b"{\\rt")

MAX_MEMORY = 1536 << 20  # of a sandboxed reader
MAX_SECONDS = 30.0  # of its CPU time
SANDBOX = Sandbox(MAX_MEMORY)

_BY_MEDIA_TYPE = {media_type: format for format in FORMATS for media_type in format.media_types}
_BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}
_VAGUE_FILETYPES = ("txt", "doc", "xls", "ppt")  # servers give their media types to related formats too
_MEDIA_FILES = ("image/", "audio/", "video/", "font/")
_UNTYPED = re.compile(r".*(?:octet-stream|download|/(?:x-)?zip(?:-compressed)?|ole-storage|ms-office)")
_SCRIPT_SUFFIXES = ("", ".php", ".asp", ".aspx", ".ashx", ".jsp", ".cgi", ".cfm", ".do", ".action")
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_LOCALE_DIRECTORY = re.compile(r"/([a-z]{2})[-_][A-Z]{2}/")  # `/pt-BR/`; `/it/` alone could mean anything


def format_of(url: str, content_type: str, disposition: str = "") -> Format | None:
    """The format that a URL and its Content-Type and Content-Disposition announce; None if not indexed."""
    media_type = content_type.replace(",", ";").partition(";")[0].strip().lower()
    typed = _BY_MEDIA_TYPE.get(media_type)
    if (typed and typed.filetype not in _VAGUE_FILETYPES) or media_type.startswith(_MEDIA_FILES):
        return typed
    suffix = _suffix(file_name(url, disposition))
    if suffix in _SCRIPT_SUFFIXES and _UNTYPED.fullmatch(media_type):
        return UNNAMED
    return _BY_SUFFIX.get(suffix) or _BY_MEDIA_TYPE.get(media_type or "text/html")


def format_of_document(document: RawDocument) -> Format:
    """Raises `UnreadableError` if it is not indexed."""
    if format := format_of(document.url, document.content_type, document.header("content-disposition")):
        return format
    raise UnreadableError("content-type", f"{document.content_type} is not a type that is indexed")


def media_type_of_file(path: str) -> str:
    """The media type for a file's name; empty if it is not indexed. A name like README is plain text."""
    name = path.rpartition("/")[2]
    if (suffix := _suffix(name)) in _HTML_SUFFIXES:
        return "application/xhtml+xml" if suffix == ".xhtml" else "text/html"
    format = _BY_SUFFIX.get(".txt" if not suffix and name.isupper() else suffix)
    return format.media_types[0] if format else ""


def _suffix(name: str) -> str:
    stem, _, suffix = name.rpartition(".")
    return f".{suffix.lower()}" if stem else ""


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
    document = RawDocument.of(url, body, content_type, headers, selectors)
    if format_of_document(document).sandboxed:
        return cast(Content, SANDBOX.call(__name__, read_document.__name__, document, MAX_SECONDS))
    return read_document(document)


def html_of(url: str, body: bytes, content_type: str, headers: Iterable[tuple[str, str]]) -> str:
    """A web page's HTML, or that which a file is converted to. Empty for plain text and PDF."""
    document = RawDocument.of(url, body, content_type, headers, NO_SELECTORS)
    filetype = format_of_document(document).filetype
    if filetype == "html":
        return document.text()
    if filetype in ("txt", "pdf"):
        return ""
    return cast(str, SANDBOX.call(__name__, convert.__name__, document, MAX_SECONDS))


def convert(document: RawDocument) -> str:
    read_document(document)
    return document.converted_html


def read_document(document: RawDocument) -> Content:
    """Read it in this process, which must be a sandbox if its format needs one."""
    format = format_of_document(document)
    content: Content = import_module(f"{__package__}.{format.reader}").read(document)
    content.filetype = format.filetype or content.filetype
    if format.filetype != "html" and (disposition := document.header("content-disposition")):
        name = one_line(storable(file_name("", disposition)))  # the index knows the name in a URL by itself
        content.keywords = ", ".join(filter(None, [content.keywords, name]))
    apply_headers(document, content)
    declared = content.language or next(iter(_LOCALE_DIRECTORY.findall(document.url)), "")
    content.language = language_of(content.sections, declared)
    return content
