"""Index a site's build output with TSE and with Pagefind: `python -m bench folders [SITE ...]`.

Each run is a whole process on two cores, start-up included, and the figure is its wall time. Both keep to the
HTML pages. Pagefind runs as its native binary, once as it comes and once told where the main text is and what
language it has, and the faster run counts. TSE also keeps each page's bytes and ranks by links. "Again" is
the same command once more, with no file changed.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from pagefind_bin import get_executable

from bench.kernels import compile_kernels
from bench.processes import CORES, TSE, Cost, run
from bench.sites import site_folder
from bench.tables import print_head, print_row
from search import Searcher

TWO_CORES = set(sorted(CORES)[-2:])
MAIN_TEXT = {"linux": "[role=main]", "python": "[role=main]", "cpp": "#content", "java": "main"}


def one_round(site: str, scratch: Path) -> tuple[int, dict[str, Cost]]:
    folder, data = site_folder(site), scratch / "data"
    tse = [
        TSE,
        "crawl",
        folder,
        "--base-url",
        "https://example.org/",
        "--include",
        r"(\.html|/)$",
        "--data",
        data,
    ]
    pagefind = [get_executable(), "--site", folder, "--silent", "--output-path"]
    tuning = ["--force-language", "en", "--root-selector", MAIN_TEXT.get(site, "body")]
    costs = {
        "tse": run(tse, TWO_CORES),
        "tse, again": run(tse, TWO_CORES),
        "pagefind": run([*pagefind, scratch / "plain"], TWO_CORES),
        "pagefind, tuned": run([*pagefind, scratch / "tuned", *tuning], TWO_CORES),
    }
    with Searcher(data) as searcher:
        return searcher.overview(safe=False).pages, costs


def compare(site: str, rounds: int) -> None:
    turns = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as scratch:
            pages, costs = one_round(site, Path(scratch))
            turns.append(costs)
    costs = {name: Cost(*map(median, zip(*(turn[name] for turn in turns), strict=True))) for name in turns[0]}
    pagefind = min(costs["pagefind"].seconds, costs["pagefind, tuned"].seconds)
    gains = {
        "tse": f"{pagefind / costs['tse'].seconds:.2f}x Pagefind",
        "tse, again": f"{costs['tse'].seconds / costs['tse, again'].seconds:.1f}x the first run",
    }
    for name, cost in costs.items():
        print_row(
            f"{site} ({pages:,} pages)",
            name,
            f"{cost.seconds:.2f}",
            f"{cost.cpu_seconds:.2f}",
            gains.get(name, ""),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=["postgres", "linux"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    compile_kernels()
    print_head("Site", "Run", "Seconds", "CPU seconds", "Speed")
    for site in arguments.sites:
        compare(site, arguments.rounds)
