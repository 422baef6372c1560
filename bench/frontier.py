"""Queue a million URLs and watch the crawler's memory: `python -m bench frontier [SITEMAPS]`.

The seed is an index of sitemaps, each of 50,000 URLs, on a loopback server. The crawl is killed once all are
queued, and then resumed for a few hundred pages.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from bench import crawlers
from bench.processes import megabytes_of, start
from bench.sites import serve
from bench.tables import print_head, print_row
from tse_spider.protocols.sitemaps import MAX_SITEMAP_URLS
from tse_spider.store import Store, StoreError


def write_site(folder: Path, url: str, sitemaps: int) -> None:
    entries = "".join(f"<sitemap><loc>{url}{number}.txt</loc></sitemap>" for number in range(sitemaps))
    (folder / "index.xml").write_text(f"<sitemapindex>{entries}</sitemapindex>")
    for number in range(sitemaps):
        pages = (f"{url}section-{number}/article-{page}.html\n" for page in range(MAX_SITEMAP_URLS))
        (folder / f"{number}.txt").write_text("".join(pages))


def count(data: Path, query: str) -> int:
    with suppress(StoreError), Store(data) as store:
        return store.db.execute(query).fetchone()[0] or 0
    return 0


def watch(argv: list[str], data: Path, query: str, goals: list[int], label: str) -> None:
    began = time.monotonic()
    with start(argv, stderr=subprocess.DEVNULL) as process:
        for goal in goals:
            while (reached := count(data, query)) < goal and process.poll() is None:
                time.sleep(0.2)
            peak = megabytes_of(process.pid, "VmHWM")
            print_row(label.format(reached), round(time.monotonic() - began), round(peak))
        process.kill()


def main() -> None:
    sitemaps = int(sys.argv[1]) if sys.argv[1:] else 20
    with tempfile.TemporaryDirectory() as scratch, serve(Path(scratch)) as url:
        write_site(Path(scratch), url, sitemaps)
        data = Path(scratch, "data")
        argv = crawlers.tse([f"{url}index.xml"], data, "--delay", "0.01")
        goals = [sitemaps * MAX_SITEMAP_URLS * share // 10 for share in (1, 3, 6, 10)]
        print_head("State", "Seconds", "Peak MB")
        watch(argv, data, "SELECT max(id) FROM urls", goals, "{:,} URLs queued")
        watch(argv, data, "SELECT max(visited) FROM runs WHERE id = 2", [300], "Resumed, {:,} fetched")
