"""Crawl a real site on loopback with TSE and its peers: `python -m bench crawling [SITE ...] [--only PEER]`.

Each crawl is a whole process on one core, start-up included; the server has the other core. TSE and textbook
Scrapy deduplicate, save and index; Crawlee only extracts and saves. All keep to the HTML pages, and a slow
peer is stopped early on a large site.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from bench import crawlers
from bench.sites import serve, site_folder

TEXTBOOK_PAGES = 500  # on sites other than postgres
CRAWLEE_PAGES = 2000
ONLY_HTML = ("--exclude", r"\.(txt|md|pdf|png|svg|gif|jpg|zip|gz)$")


def command(crawler: str, site: str, url: str, folder: Path) -> list[str]:
    if crawler == "textbook":
        return crawlers.textbook(
            [url], folder, f"CLOSESPIDER_ITEMCOUNT={TEXTBOOK_PAGES * (site != 'postgres')}"
        )
    if crawler == "crawlee":
        return crawlers.crawlee(url, folder, CRAWLEE_PAGES)
    return crawlers.tse([url], folder, "--delay", "0", *ONLY_HTML)


def measure(argv: list[str]) -> tuple[float, float]:
    """CPU seconds, and peak memory in MB."""
    core = {max(os.sched_getaffinity(0))}
    process = subprocess.Popen(
        argv, stderr=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, core)
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{argv} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=["postgres", "linux"])
    parser.add_argument("--only", action="append", choices=["tse", "textbook", "crawlee"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print(
        "| Site | Crawler | Pages | CPU seconds | Pages per CPU-second | Peak MB |\n|---|---|---|---|---|---|"
    )
    for site in arguments.sites:
        with serve(site_folder(site)) as url, tempfile.TemporaryDirectory() as scratch:
            measure(crawlers.tse([url], Path(scratch, "warm"), "--delay", "0", "--max-pages", "20"))
            for crawler in arguments.only or ["tse", "textbook", "crawlee"]:
                folders = [Path(scratch, f"{crawler}{number}") for number in range(arguments.rounds)]
                runs = [measure(command(crawler, site, url, folder)) for folder in folders]
                seconds, memory = map(median, zip(*runs, strict=True))
                pages = len(crawlers.saved_urls(folders[0]))
                row = (
                    site,
                    crawler,
                    f"{pages:,}",
                    f"{seconds:.1f}",
                    f"{pages / seconds:.0f}",
                    f"{memory:.0f}",
                )
                print("|", " | ".join(row), "|", flush=True)
