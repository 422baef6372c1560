"""Which bodies are indexed, and by which reader. Readers are imported when first needed."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from tse_spider.extract.content import Content, UnreadableError
from tse_spider.extract.strings import file_name, primary_language
from tse_spider.protocols.decoding import decoded
from tse_spider.protocols.directives import robots_directives

_BY_MEDIA_TYPE = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/plain": "txt",
    "text/markdown": "md",
    "text/x-markdown": "md",
    "application/pdf": "pdf",
    "application/x-pdf": "pdf",
}
_BY_SUFFIX = {".md": "md", ".markdown": "md", ".pdf": "pdf", ".txt": "txt"}
_VAGUE_MEDIA_TYPES = ("", "text/plain", "application/octet-stream", "binary/octet-stream")
_SNIFFED_LENGTH = 1024
_LOCALE_DIRECTORY = re.compile(r"/([a-z]{2})[-_][A-Z]{2}/")


def filetype_of(url: str, content_type: str) -> str | None:
    """The kind of page that these announce; None if it is not one that is indexed."""
    media_type = content_type.replace(",", ";").partition(";")[0].strip().lower()
    if media_type in _VAGUE_MEDIA_TYPES:
        suffix = PurePosixPath(file_name(url)).suffix.lower()
        if filetype := _BY_SUFFIX.get(suffix):
            return filetype
    return _BY_MEDIA_TYPE.get(media_type or "text/html")


def is_slow(filetype: str) -> bool:
    """Whether `extract` waits for another process, maybe for seconds: call it off the event loop."""
    return filetype in ("pdf", "md")


def extract(
    url: str, body: bytes, content_type: str, content_language: str = "", robots_tags: Sequence[str] = ()
) -> Content:
    """Read the page at a canonical URL, given three of its headers.

    Every string in the result is valid in UTF-8 and holds no NUL.
    """
    filetype = filetype_of(url, content_type)
    if filetype is None:
        raise UnreadableError("content-type", f"{content_type} is not a type that is indexed")
    content = _read(url, body, content_type, filetype)
    content.filetype = filetype
    content.language = content.language or primary_language(content_language) or _locale_in(url)
    noindex, nofollow = robots_directives(robots_tags)
    content.noindex |= noindex
    content.nofollow |= nofollow
    return content


def _locale_in(url: str) -> str:
    """The language of a directory such as `/pt-BR/`. One such as `/it/` could mean anything."""
    locale = _LOCALE_DIRECTORY.search(url)
    return locale[1] if locale else ""


def _read(url: str, body: bytes, content_type: str, filetype: str) -> Content:
    if filetype == "pdf":
        from tse_spider.extract.readers.pdf import read_pdf

        return read_pdf(url, body)
    text = decoded(body, content_type, url)
    if _is_binary(text[:_SNIFFED_LENGTH]):
        raise UnreadableError("content-type", "the body is binary data, not text")
    if filetype == "html":
        from tse_spider.extract.html import read_html

        return read_html(url, text, is_xml="xhtml" in content_type.lower())
    if filetype == "md":
        from tse_spider.extract.readers.markdown import read_markdown

        return read_markdown(url, text)
    from tse_spider.extract.readers.text import read_text

    return read_text(text)


def _is_binary(opening: str) -> bool:
    """Compressed data has this many of these control characters; a stray one in a page does not count."""
    is_markup = opening.startswith(("<!", "<h", "<?"))
    return not is_markup and sum(map(opening.count, "\0\1\2\3\4\5\6")) > max(3, len(opening) // 100)
