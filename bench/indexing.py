"""Index the same text with TSE and with tantivy-py: `python -m bench indexing [CORPUS]`.

Each run is a fresh process on one core. Its CPU time covers adding the pages and committing, but neither
the imports nor reading the corpus; its peak memory covers everything.
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

from bench.corpus import build_tantivy, build_tse, documents
from search.document import Document

ENGINES = {
    "TSE": build_tse,
    "tantivy-py, text stored": build_tantivy,
    "tantivy-py, text not stored": partial(build_tantivy, stored=False),
}
ROUNDS = 3


def measure(engine: str, corpus: str) -> tuple[float, float, float, float]:
    """Pages a second, peak memory, and the size with and without the stored text, in MB."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    reading, count = 0.0, 0

    def pages() -> Iterator[Document]:
        nonlocal reading, count
        source = documents(corpus)
        while True:
            before = time.thread_time()
            batch = list(islice(source, 64))
            reading += time.thread_time() - before
            count += len(batch)
            if not batch:
                return
            yield from batch

    with tempfile.TemporaryDirectory() as scratch:
        ENGINES[engine](Path(scratch, "warm"), islice(documents(corpus), 10))
        before = time.process_time()
        ENGINES[engine](Path(scratch, "index"), pages())
        seconds = time.process_time() - before - reading
        sizes = {path: path.stat().st_size for path in Path(scratch, "index").rglob("*.*")}
    bare = sum(size for path, size in sizes.items() if path.suffix not in (".text", ".store"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return count / seconds, peak / 1e6, sum(sizes.values()) / 1e6, bare / 1e6


def main() -> None:
    corpus = sys.argv[1] if len(sys.argv) > 1 else "20k"
    pages = sum(1 for _ in documents(corpus))
    runs = {engine: [] for engine in ENGINES}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for _ in range(ROUNDS):
            for engine in ENGINES:
                runs[engine].append(pool.submit(measure, engine, corpus).result())
    figures = {engine: list(map(median, zip(*rows, strict=True))) for engine, rows in runs.items()}
    print(f"Indexing {corpus} ({pages:,} pages), median of {ROUNDS}")
    for engine, (rate, peak, size, bare) in figures.items():
        print(
            f"{engine:28} {rate:7,.0f} pages/s  TSE is {figures['TSE'][0] / rate:.2f}x  peak {peak:4.0f} MB  "
            f"size {size:.0f} MB, {bare:.0f} MB without text"
        )
