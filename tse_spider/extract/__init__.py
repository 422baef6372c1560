"""Extraction: turn a fetched body into a title, sections and links."""

from tse_spider.extract.content import Content, Link, Selectors, UnreadableError
from tse_spider.extract.registry import extract, format_of, media_type_of_file

EXTRACTOR_VERSION = 6  # raise it whenever the same bytes give other content, so that pages are reparsed

__all__ = [
    "EXTRACTOR_VERSION",
    "Content",
    "Link",
    "Selectors",
    "UnreadableError",
    "extract",
    "format_of",
    "media_type_of_file",
]
