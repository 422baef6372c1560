"""Index the same pages with TSE and with tantivy-py: `python -m bench indexing [CORPUS | crawled] [ROUNDS]`.

Each run is a fresh process on one core, and peak memory covers all of it. A corpus compares the writers
on its titles and bodies. `crawled` compares the whole `tse index` command with tantivy-py given the same
text fields, on the data directory that `python -m bench exchange crawl` makes, which it runs if need be.
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench import exchange
from bench.corpus import build_tantivy, build_tantivy_alike, build_tse, documents, stored_pages
from bench.processes import LAST_CORE, MB_PER_KIB, TSE
from search.document import Document

ROUNDS = 3


class Run(NamedTuple):
    seconds: float  # of CPU
    peak: float  # this and the sizes are in MB
    size: float
    size_without_text: float

    @classmethod
    def of(cls, seconds: float, usage: resource.struct_rusage, folder: Path) -> "Run":
        sizes = {path: path.stat().st_size / 1e6 for path in folder.rglob("*.*")}
        bare = sum(size for path, size in sizes.items() if path.suffix not in (".text", ".store"))
        return cls(seconds, usage.ru_maxrss * MB_PER_KIB, sum(sizes.values()), bare)


def time_writer(build: Callable[..., None], read: Callable[[], Iterator[Any]]) -> Run:
    """Times adding the pages and committing, but neither the imports nor reading the pages."""
    reading = 0.0

    def pages() -> Iterator[Any]:
        nonlocal reading
        source = read()
        while True:
            before = time.thread_time()
            batch = list(islice(source, 64))
            reading += time.thread_time() - before
            if not batch:
                return
            yield from batch

    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch, "warm"), islice(read(), 10))
        before = time.process_time()
        build(Path(scratch, "index"), pages())
        seconds = time.process_time() - before - reading
        return Run.of(seconds, resource.getrusage(resource.RUSAGE_SELF), Path(scratch, "index"))


def time_command() -> Run:
    subprocess.run([TSE, "index", "--data", exchange.CRAWLED], check=True, capture_output=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Run.of(usage.ru_utime + usage.ru_stime, usage, exchange.CRAWLED / "index")


def titles_and_text(corpus: str) -> Iterator[Document]:
    return (Document(page.url, page.title, page.sections) for page in documents(corpus))


def contenders(corpus: str) -> dict[str, Callable[[], Run]]:
    """TSE comes first."""
    if corpus == "crawled":
        if not exchange.CRAWLED.exists():
            exchange.crawl()
        return {
            "tse index, all of it: start-up, reading the store, link analysis, every field": time_command,
            "tantivy-py, writer only, same text fields, text stored; pages and link text come free": partial(
                time_writer, build_tantivy_alike, partial(stored_pages, exchange.CRAWLED)
            ),
        }
    builders = {
        "TSE, writer only: title and body, and all it derives from them and the URL; text stored": build_tse,
        "tantivy-py, writer only: title and body, text stored": build_tantivy,
        "tantivy-py, writer only: title and body, body not stored": partial(build_tantivy, stored=False),
    }
    return {
        name: partial(time_writer, build, partial(titles_and_text, corpus))
        for name, build in builders.items()
    }


def main() -> None:
    corpus = sys.argv[1] if len(sys.argv) > 1 else "20k"
    rounds = int(sys.argv[2]) if len(sys.argv) > 2 else ROUNDS
    jobs = contenders(corpus)
    os.sched_setaffinity(0, LAST_CORE)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        runs = [[pool.submit(job).result() for job in jobs.values()] for _ in range(rounds)]
    medians = [Run(*map(median, zip(*of_job, strict=True))) for of_job in zip(*runs, strict=True)]
    print(f"Indexing {corpus}, median of {rounds}")
    for name, run in zip(jobs, medians, strict=True):
        print(
            f"{name}\n  {run.seconds:.2f} CPU s  TSE is {run.seconds / medians[0].seconds:.2f}x as fast  "
            f"peak {run.peak:.0f} MB  size {run.size:.0f} MB, {run.size_without_text:.0f} MB without text"
        )
