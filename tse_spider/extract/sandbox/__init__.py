"""What runs in the process that `tse_spider.extract.sandbox.process` starts, and the shape of its replies."""

from typing import TypedDict


class PdfPage(TypedDict):
    text: str
    bookmarks: list[str]
    links: list[tuple[str, str]]  # the target as written, and the text over it


class PdfFile(TypedDict):
    title: str
    subject: str
    keywords: str
    language: str
    pages: list[PdfPage]
