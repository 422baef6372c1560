"""Time and peak memory of each import and export, beside a crawl of the same pages.

`python -m bench exchange [STEP ...]` runs the named steps, or all. Each is one `tse` command on one core.
A step needs the files of those before it, which are kept in the cache until `crawl` runs again.
"""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from bench.corpus import COPIES_OF_PAGES
from bench.processes import LAST_CORE, TSE, run
from bench.sites import CACHE, SITES, serve, site_folder
from bench.tables import print_head, print_row
from tse_spider.store import Store

FOLDER = CACHE / "exchange"
CRAWLED = FOLDER / "crawled"
FILES = {name: FOLDER / name for name in ("jsonl", "pages", "cs50", "cs50-index", "whoosh")}
FILES["warc"] = FOLDER / "pages.warc.gz"
STEPS = ["crawl", *(f"export-{name}" for name in FILES), "import-jsonl", "import-cs50", "import-warc"]


def main() -> None:
    print_head("Step", "Pages", "Seconds", "CPU seconds", "Peak MB")
    for step in sys.argv[1:] or STEPS:
        verb, _, name = step.partition("-")
        if verb == "crawl":
            crawl()
        elif verb == "export":
            measure(step, CRAWLED, ["export", "--format", name, FILES[name]])
        else:
            shutil.rmtree(FOLDER / step, ignore_errors=True)
            measure(step, FOLDER / step, ["import", FILES[name]])


def crawl() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    with ExitStack() as servers:
        seeds = [servers.enter_context(serve(site_folder(name))) for name in SITES]
        measure("crawl", CRAWLED, ["crawl", *seeds, "--delay", "0", "--exclude", COPIES_OF_PAGES])


@contextmanager
def crawled_sites() -> Iterator[list[str]]:
    """Serve the sites again where `crawl` found them, so that it can be refreshed. Yields their URLs."""
    with Store(CRAWLED) as store:
        seeds = [url for (url,) in store.db.execute("SELECT url FROM seeds ORDER BY id")]
    with ExitStack() as servers:
        yield [
            servers.enter_context(serve(site_folder(name), port=urlsplit(seed).port))
            for name, seed in zip(SITES, seeds, strict=True)
        ]


def measure(step: str, data: Path, arguments: list[str | Path]) -> None:
    cost = run([TSE, *arguments, "--data", data], LAST_CORE, shown=True)
    with Store(data) as store:
        pages = len(store.pages)
    print_row(step, f"{pages:,}", f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", round(cost.resident))
