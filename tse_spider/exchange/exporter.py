"""Writes a store or an index in an export format."""

import gzip
import io
from collections.abc import Callable, Iterator
from pathlib import Path

from tse_spider.exchange.formats.cs50 import write_cs50
from tse_spider.exchange.formats.cs50_index import write_cs50_index
from tse_spider.exchange.formats.jsonl import write_jsonl
from tse_spider.exchange.formats.numbered import write_numbered
from tse_spider.exchange.formats.warc.writer import COMPRESSION, write_warc
from tse_spider.exchange.targets import directory_target, file_target
from tse_spider.profiles import ProfileReader
from tse_spider.store import Store
from tse_spider.store.pages import StoredPage

_DIRECTORY_WRITERS = {"pages": write_numbered, "cs50": write_cs50}
_FILE_WRITERS = {"jsonl": write_jsonl, "cs50-index": write_cs50_index}


def export_pages(store: Store, format_name: str, path: Path, on_page: Callable[[int], None]) -> int:
    """Write a snapshot of the store, even during a crawl. Returns the number of pages."""
    with store.transaction():
        pages = _reported(store, on_page)
        if format_name in _DIRECTORY_WRITERS:
            with directory_target(path, store.data) as directory:
                return _DIRECTORY_WRITERS[format_name](pages, directory)
        with file_target(path, store.data) as output:
            is_gzipped = path.suffix.lower() == ".gz"
            if format_name == "warc":  # which compresses each record by itself
                return write_warc(store, pages, output, is_gzipped)
            if not is_gzipped:
                return _FILE_WRITERS[format_name](pages, output)
            with io.BufferedWriter(gzip.GzipFile("", "wb", COMPRESSION, output)) as zipped:
                return _FILE_WRITERS[format_name](pages, zipped)


def export_index(data: Path, index: Path, path: Path) -> None:
    from search.index.whoosh_export import export_stock

    with directory_target(path, data) as directory:
        export_stock(index, directory)


def _reported(store: Store, on_page: Callable[[int], None]) -> Iterator[StoredPage]:
    profiles = ProfileReader(store)
    for number, page in enumerate(store.pages):
        on_page(number)
        yield page._replace(item=profiles.for_export(page.item))
