"""Extraction: turn a fetched body into a title, sections and links."""

from tse_spider.extract.content import Content, Link, UnreadableError
from tse_spider.extract.registry import extract, format_of

EXTRACTOR_VERSION = 1  # raise it whenever the same bytes give other content, so that pages are reparsed

__all__ = ["EXTRACTOR_VERSION", "Content", "Link", "UnreadableError", "extract", "format_of"]
