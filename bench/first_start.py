"""A new machine: crawl 30 pages, serve them, and get the first answer. `python -m bench first_start [SITE]`.

Each round does that with an empty kernel cache, and again once every kernel that it needs is compiled.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

from bench.processes import TSE, run, serving
from bench.sites import serve, site_folder

PAGES = 30
ROUNDS = 3
IDLE_SECONDS = 25  # without a new cache entry; longer than any kernel takes to compile


def seconds_to_first_answer(url: str) -> float:
    with tempfile.TemporaryDirectory() as data:
        began = time.perf_counter()
        run([TSE, "crawl", url, "--delay", 0, "--max-pages", PAGES, "--data", data])
        with serving([TSE, "serve", "--port", 0, "--data", data]) as (server, _):
            assert b'"snippet"' in urlopen(f"{server}api/search?q=new+version").read()
            return time.perf_counter() - began


def wait_for_compilers(cache: Path) -> None:
    entries = -1
    while entries != (entries := len(list(cache.rglob("*.nbc")))):
        time.sleep(IDLE_SECONDS)


def main() -> None:
    del os.environ["TSE_WAIT_FOR_COMPILER"]
    cold, compiled = [], []
    with serve(site_folder(sys.argv[1] if sys.argv[1:] else "postgres")) as url:
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as cache:
                os.environ["NUMBA_CACHE_DIR"] = cache
                cold.append(seconds_to_first_answer(url))
                wait_for_compilers(Path(cache))
                compiled.append(seconds_to_first_answer(url))
                wait_for_compilers(Path(cache))
    first, later = statistics.median(cold), statistics.median(compiled)
    print(f"{first:.2f} s with an empty cache, and {later:.2f} s once compiled: {first / later:.2f}x")
