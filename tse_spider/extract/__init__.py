"""Turn a fetched body into a title, sections and links."""

from tse_spider.extract.content import Content, Link, UnreadableError
from tse_spider.extract.registry import extract, filetype_of, is_slow
from tse_spider.protocols.directives import robots_directives

__all__ = ["Content", "Link", "UnreadableError", "extract", "filetype_of", "is_slow", "robots_directives"]
