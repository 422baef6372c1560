"""Write the stored pages, or the index, in another format. Nothing that TSE did not write is replaced."""

import signal
import sys
from pathlib import Path

from search.common.arguments import Parser
from search.common.terminal import say
from search.common.wording import counted
from tse_spider.cluster import whole_index, whole_store
from tse_spider.crawl.progress import PageCount
from tse_spider.exchange.exporter import export_index, export_pages
from tse_spider.exchange.targets import STANDARD_OUTPUT

FORMATS = {
    "jsonl": "a line of id, url, depth, title and text for each page",
    "pages": "a directory of files 1, 2, 3, ... as fetched, and a table of their URLs",
    "cs50": "a CS50 page directory",
    "cs50-index": "a CS50 index file: each word with its pages and counts",
    "warc": "a web archive",
    "whoosh": "a directory with an index that needs only Whoosh",
}


def _leave(number: int, _frame: object) -> None:
    """Unwind, as on Ctrl-C, so that the half-written export is removed."""
    sys.exit(128 + number)


def main(argv: list[str]) -> int:
    parser = Parser("export", __doc__)
    formats = "; ".join(f"{name}: {meaning}" for name, meaning in FORMATS.items())
    parser.add_argument("--format", required=True, choices=FORMATS, help=formats)
    parser.add_argument(
        "path", type=Path, metavar="PATH", help="where to write; - is standard output; .gz compresses"
    )
    parser.add_data()
    arguments = parser.parse_args(argv)
    previous = signal.signal(signal.SIGTERM, _leave)
    try:
        _export(arguments.data, arguments.format, arguments.path)
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def _export(data: Path, format_name: str, path: Path) -> None:
    if format_name == "whoosh":
        with whole_index(data) as index:
            export_index(data, index, path)
        say(f"Exported the index to {path}")
        return
    is_piped = path == STANDARD_OUTPUT
    with whole_store(data, contents=True) as store, PageCount("Exported", is_wanted=not is_piped) as progress:
        count = export_pages(store, format_name, path, progress.update)
    if not is_piped:
        say(f"Exported {counted(count, 'page')} to {path}")
