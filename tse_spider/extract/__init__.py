"""Turn a fetched body into a title, sections and links."""

from tse_spider.extract.content import Content, Link, UnreadableError
from tse_spider.extract.directives import robots_directives
from tse_spider.extract.formats import extract, filetype_of, is_slow

__all__ = ["Content", "Link", "UnreadableError", "extract", "filetype_of", "is_slow", "robots_directives"]
