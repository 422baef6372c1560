"""Crawl a real site on loopback with TSE and its peers: `python -m bench crawling [SITE ...] [--peer PEER]`.

Each crawl is a whole process on one core, start-up included; the server has the other core. TSE and textbook
Scrapy deduplicate, save and index; Crawlee only extracts and saves; wget only fetches. All keep to the HTML
pages and crawl the whole site, except that textbook Scrapy is stopped early on a large one. The site
"java.base" is one module of java, for a quicker run: Crawlee needs minutes for all of it.

With --cores, TSE alone crawls on one core and then on two, which the server shares with it.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from bench import crawlers
from bench.kernels import compile_kernels
from bench.peers import NOT_HTML
from bench.processes import CORES, LAST_CORE, Cost, run
from bench.sites import serve, site_folder
from bench.tables import print_head, print_row

PEERS = ("textbook", "crawlee", "wget")
SMALL_SITE = "postgres"
TEXTBOOK_PAGES = 500  # on any other site
PARTS = {"java.base": ("java", "java.base/module-summary.html")}  # a crawl stays in its seed's directory
WGET_MET_A_BROKEN_LINK = 8  # its exit status


def command(crawler: str, site: str, url: str, folder: Path) -> list[str]:
    match crawler:
        case "textbook":
            limit = TEXTBOOK_PAGES * (site != SMALL_SITE)
            return crawlers.textbook([url], folder, f"CLOSESPIDER_ITEMCOUNT={limit}")
        case "crawlee":
            return crawlers.crawlee(url, folder)
        case "wget":
            return crawlers.wget(url, folder)
    return crawlers.tse([url], folder, "--delay", "0", "--exclude", NOT_HTML)


def crawl(crawler: str, site: str, url: str, cores: set[int] = LAST_CORE) -> tuple[int, Cost]:
    """The pages that it saved, and what they cost."""
    statuses = (0, WGET_MET_A_BROKEN_LINK) if crawler == "wget" else (0,)
    with tempfile.TemporaryDirectory() as scratch:
        cost = run(command(crawler, site, url, Path(scratch)), cores, statuses=statuses)
        return len(crawlers.saved_urls(Path(scratch))), cost


def compare(site: str, names: list[str], rounds: int) -> None:
    """The crawlers take turns, so that a slow spell of the machine falls on all. TSE comes first."""
    whole, seed = PARTS.get(site, (site, ""))
    with serve(site_folder(whole)) as url:
        turns = [{name: crawl(name, site, url + seed) for name in names} for _ in range(rounds)]
    rates = {}
    for name in names:
        pages = turns[0][name][0]
        cost = Cost(*map(median, zip(*(turn[name][1] for turn in turns), strict=True)))
        rates[name] = pages / cost.cpu_seconds
        times = f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{rates[name]:,.0f}"
        print_row(
            site, name, f"{pages:,}", *times, f"{rates['tse'] / rates[name]:.2f}x", round(cost.resident)
        )


def compare_cores(site: str, rounds: int) -> None:
    whole, seed = PARTS.get(site, (site, ""))
    choices = LAST_CORE, set(sorted(CORES)[-2:])
    with serve(site_folder(whole)) as url:
        turns = [[crawl("tse", site, url + seed, cores)[1] for cores in choices] for _ in range(rounds)]
    one, two = (Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*turns, strict=True))
    times = (f"{cost.seconds:.1f} ({cost.cpu_seconds:.1f})" for cost in (one, two))
    print_row(site, *times, f"{one.seconds / two.seconds:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=[SMALL_SITE, "linux"])
    parser.add_argument("--peer", action="append", choices=PEERS, help="repeatable; default: all")
    parser.add_argument("--cores", action="store_true", help="compare two cores with one")
    parser.add_argument("--rounds", type=int, help=f"default: 3 on {SMALL_SITE}, else 1")
    arguments = parser.parse_args()
    compile_kernels()
    costs = "Seconds", "CPU seconds", "Pages per CPU-second", "TSE's rate over it", "Peak MB"
    if arguments.cores:
        print_head("Site", "Seconds on one core (CPU)", "On two", "Times as fast")
    else:
        print_head("Site", "Crawler", "Pages", *costs)
    for site in arguments.sites:
        rounds = arguments.rounds or (3 if site == SMALL_SITE else 1)
        if arguments.cores:
            compare_cores(site, rounds)
        else:
            compare(site, ["tse", *(arguments.peer or PEERS)], rounds)
