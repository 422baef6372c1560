"""Each command as a whole process: `python -m bench commands [SITE ...]`.

A site is crawled once; "tiny" is ten pages of postgres, and "20k" is only searched. Times are wall-clock.
`tse search` stands beside a stock Whoosh script on the same pages, and `tse --help` beside `scrapy --help`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from bench.corpus import COPIES, tse_data
from bench.queries import word_pairs
from bench.sites import serve, site_folder
from search.index.stock import export_stock

BIN = Path(sys.executable).parent
WHOOSH_SCRIPT = """
import sys
from whoosh.index import open_dir
from whoosh.qparser import MultifieldParser
index = open_dir(sys.argv[1])
results = index.searcher().search(MultifieldParser(["title", "body"], index.schema).parse(sys.argv[2]))
print(len(results), [hit["url"] for hit in results])
"""
QUERIES = 15


def milliseconds(*argv: object) -> float:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before = time.perf_counter()
    subprocess.run(list(map(str, argv)), check=True, capture_output=True, env=environment)
    return 1000 * (time.perf_counter() - before)


def time_searches(data: Path, stock: Path, corpus: str) -> None:
    queries = [" ".join(pair[: 1 + number % 2]) for number, pair in enumerate(word_pairs(corpus, QUERIES))]
    ours = [milliseconds(BIN / "tse", "search", query, "--data", data) for query in queries]
    theirs = [milliseconds(sys.executable, "-c", WHOOSH_SCRIPT, stock, query) for query in queries]
    print(f"  search {median(ours):.0f} ms (worst {max(ours):.0f}), stock Whoosh {median(theirs):.0f} ms")


def time_site(site: str, scratch: Path) -> None:
    corpus, limit = ("postgres", ["--max-pages", 10]) if site == "tiny" else (site, [])
    data = scratch / "data"

    def show(name: str, *arguments: object) -> None:
        print(f"  {name} {milliseconds(BIN / 'tse', *arguments, '--data', data):.0f} ms", flush=True)

    print(site)
    with serve(site_folder(corpus)) as url:
        show("crawl", "crawl", url, "--delay", 0, *limit)
        show("refresh", "crawl")
    show("index", "index")
    show("check", "check")
    show("report", "report")
    show("why", "why", url)
    show("export jsonl", "export", "--format", "jsonl", "-")
    show("export whoosh", "export", "--format", "whoosh", scratch / "stock")
    time_searches(data, scratch / "stock", corpus)
    show("ban", "ban", f"{url}nothing/")


def main() -> None:
    ours, theirs = (
        median(milliseconds(BIN / name, "--help") for _ in range(7)) for name in ("tse", "scrapy")
    )
    print(f"tse --help {ours:.0f} ms, scrapy --help {theirs:.0f} ms")
    for site in sys.argv[1:] or ("tiny", "postgres", "django", "git", "20k"):
        with tempfile.TemporaryDirectory() as scratch:
            if site in COPIES:
                print(site)
                export_stock(tse_data(site) / "index", Path(scratch))
                time_searches(tse_data(site), Path(scratch), site)
            else:
                time_site(site, Path(scratch))
