"""Which bodies are indexed, and by which reader."""

from w3lib.encoding import html_to_unicode

from tse_spider.extract.content import Content, UnreadableError
from tse_spider.extract.html import read_html
from tse_spider.extract.words import primary_language

_BY_MEDIA_TYPE = {"text/html": "html", "application/xhtml+xml": "html", "": "html"}


def filetype_of(url: str, content_type: str) -> str | None:
    """The kind of page that these announce; None if it is not one that is indexed."""
    return _BY_MEDIA_TYPE.get(content_type.partition(";")[0].strip().lower())


def is_slow(filetype: str) -> bool:
    """Whether `extract` may block for seconds, and so must be called off the event loop."""
    return filetype == "pdf"


def extract(url: str, body: bytes, content_type: str, content_language: str = "") -> Content:
    """Read a page. Every string in the result can be encoded as UTF-8 and holds no NUL."""
    if filetype_of(url, content_type) is None:
        raise UnreadableError("content-type", f"{content_type} is not a type that is indexed")
    content = read_html(url, html_to_unicode(content_type, body, url=url)[1])
    content.language = content.language or primary_language(content_language)
    return content
