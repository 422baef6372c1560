"""Read an HTML page from one parse."""

from tse_spider.extract.html.page import read_html

__all__ = ["read_html"]
