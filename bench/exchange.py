"""Time and peak memory of each import and export, beside a crawl of the same pages.

`python -m bench exchange [STEP ...]` runs the named steps, or all. Each is one `tse` command on one core.
A step needs the files of those before it, which are kept in the cache until `crawl` runs again.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from bench.sites import CACHE, SITES, serve, site_folder
from tse_spider.store import Store

FOLDER = CACHE / "exchange"
CRAWLED = FOLDER / "crawled"
FILES = {name: FOLDER / name for name in ("jsonl", "pages", "cs50", "cs50-index", "whoosh")}
FILES["warc"] = FOLDER / "pages.warc.gz"
STEPS = ["crawl", *(f"export-{name}" for name in FILES), "import-jsonl", "import-cs50", "import-warc"]
NOT_HTML = r"/_sources/|\.(txt|pdf|md)$"


def main() -> None:
    print("| Step | Pages | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|---|")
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
        measure("crawl", CRAWLED, ["crawl", *seeds, "--delay", "0", "--exclude", NOT_HTML])


def measure(step: str, data: Path, arguments: list[str | Path]) -> None:
    core = min(os.sched_getaffinity(0))
    started = time.perf_counter()
    process = subprocess.Popen(
        [Path(sys.executable).with_name("tse"), *arguments, "--data", data],
        stdout=sys.stderr,
        preexec_fn=lambda: os.sched_setaffinity(0, {core}),
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"{step} failed")
    with Store(data) as store:
        pages = len(store.pages)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"| {step} | {pages:,} | {seconds:.1f} | {cpu:.1f} | {usage.ru_maxrss // 1024} |", flush=True)
