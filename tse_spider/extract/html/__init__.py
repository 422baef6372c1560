"""The HTML reader."""

from tse_spider.extract.html.page import read

__all__ = ["read"]
