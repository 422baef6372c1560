"""Write the stored pages, or the index, in another format. Nothing that TSE did not write is replaced."""

from pathlib import Path

from search.common.arguments import Parser
from search.common.terminal import say, unwinding_on_sigterm
from search.common.wording import counted
from tse_spider.collection import open_collection
from tse_spider.crawl.progress import PageCount
from tse_spider.exchange.exporter import export_index, export_pages
from tse_spider.exchange.targets import STANDARD_OUTPUT
from tse_spider.store.pages import describe_damage

FORMATS = {
    "jsonl": "a line of id, url, depth, title and text for each page",
    "pages": "a directory of files 1, 2, 3, ... as fetched, and a table of their URLs",
    "cs50": "a CS50 page directory",
    "cs50-index": "a CS50 index file: each word with its pages and counts",
    "warc": "a web archive",
    "whoosh": "a directory with an index that needs only Whoosh",
}


def main(argv: list[str]) -> int:
    parser = Parser("export", __doc__)
    formats = "; ".join(f"{name}: {meaning}" for name, meaning in FORMATS.items())
    parser.add_argument("--format", required=True, choices=FORMATS, help=formats)
    parser.add_argument(
        "path", type=Path, metavar="PATH", help="where to write; - is standard output; .gz compresses"
    )
    parser.add_data()
    arguments = parser.parse_args(argv)
    with unwinding_on_sigterm():
        _export(arguments.data, arguments.format, arguments.path)
    return 0


def _export(data: Path, format_name: str, path: Path) -> None:
    if format_name == "whoosh":
        with open_collection(data).read_index() as index:
            export_index(data, index, path)
        say(f"Exported the index to {path}")
        return
    is_piped = path == STANDARD_OUTPUT
    with (
        open_collection(data).read(contents=True) as store,
        PageCount("Exported", is_wanted=not is_piped) as progress,
    ):
        count = export_pages(store, format_name, path, progress.update)
    if store.pages.damaged:
        say(f"tse: left out, because {describe_damage(store.pages.damaged)}")
    if not is_piped:
        say(f"Exported {counted(count, 'page')} to {path}")
