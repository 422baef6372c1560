"""The page directory of Dartmouth's Tiny Search Engine. A file holds a page's URL, depth and bytes."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tse_spider.exchange.records import MAX_RECORD_BYTES, TOO_LARGE, BadRecord, Capture, Record, depth_in
from tse_spider.exchange.synthetic_html import synthetic_html
from tse_spider.extract import format_of
from tse_spider.protocols.urls import stored_url
from tse_spider.store.pages import RawResponse, StoredPage

MARKER = ".crawler"

_PAGE_NAME = re.compile(r"[1-9][0-9]{0,17}")


def is_page_directory(path: Path) -> bool:
    return (path / MARKER).exists() or (path / "1").is_file()


def read_cs50(directory: Path) -> Iterator[Record]:
    with os.scandir(directory) as entries:
        numbers = sorted(int(entry.name) for entry in entries if _PAGE_NAME.fullmatch(entry.name))
    for number in numbers:
        path = directory / str(number)
        try:
            yield _page_in(path)
        except OSError as error:
            yield BadRecord(str(path), error.strerror or "cannot be read")


def _page_in(path: Path) -> Record:
    status = path.stat()
    if status.st_size > MAX_RECORD_BYTES:
        return BadRecord(str(path), f"the file is {TOO_LARGE}")
    first, _, rest = path.read_bytes().partition(b"\n")
    second, _, body = rest.partition(b"\n")
    url, depth = stored_url(first.decode("utf-8-sig", "replace")), depth_in(second.decode("latin-1"))
    if url is None:
        return BadRecord(f"{path}, line 1", "not an http or https URL")
    if depth is None:
        return BadRecord(f"{path}, line 2", "not a depth")
    return Capture(url, RawResponse(body, [("Content-Type", _type(url, body))], status.st_mtime), depth)


def _type(url: str, body: bytes) -> str:
    """Guess the media type, since the format keeps no headers."""
    if body.startswith(b"%PDF-"):
        return "application/pdf"
    format = format_of(url, "")
    return format.media_types[0] if format and not format.binary else "text/html"


def write_cs50(pages: Iterable[StoredPage], directory: Path) -> int:
    (directory / MARKER).touch()
    number = 0
    for number, page in enumerate(pages, start=1):
        (directory / str(number)).write_bytes(
            f"{page.item.url}\n{page.item.depth}\n".encode() + page_bytes(page)
        )
    return number


def page_bytes(page: StoredPage) -> bytes:
    """The course's programs read text, so a binary file is written as HTML."""
    format = format_of(page.item.url, page.raw.header("content-type"), page.raw.header("content-disposition"))
    return synthetic_html(page.item) if format and format.binary else page.raw.body
