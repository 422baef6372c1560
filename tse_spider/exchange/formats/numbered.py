"""Numbered page files: `1`, `2`, `3`, ... as they were fetched, and a table of where each came from."""

from collections.abc import Iterable
from pathlib import Path

from tse_spider.store.pages import StoredPage

TABLE = "pages.tsv"


def write_numbered(pages: Iterable[StoredPage], directory: Path) -> int:
    number = 0
    with (directory / TABLE).open("w", encoding="ascii") as table:
        table.write("file\turl\tdepth\n")
        for number, (_, item, raw) in enumerate(pages, start=1):
            (directory / str(number)).write_bytes(raw.body)
            table.write(f"{number}\t{item.url}\t{item.depth}\n")
    return number
