"""`python -m bench phases REPORT ARGUMENT ...` runs `tse ARGUMENT ...` and saves each phase's CPU time."""

import json
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import wraps
from pathlib import Path

from search.index import writer
from tse_spider import cli
from tse_spider.indexing.indexer import Indexer
from tse_spider.indexing.link_analysis import LinkAnalysis
from tse_spider.profiles import learning

# Each phase is charged the time in its functions, less that of the phases that they call.
PHASES = {
    "indexing": [
        (Indexer, "__init__"),
        (Indexer, "catch_up"),
        (Indexer, "take_changes"),
        (Indexer, "finish"),
        (Indexer, "finish_refresh"),
    ],
    "merges": [(writer, "merge")],
    "profiles": [(learning.ProfileUpdate, "learn")],
    "link analysis": [(LinkAnalysis, "__init__")],
    "relinking": [(writer.IndexWriter, "relink"), (writer.IndexWriter, "link_new_pages")],
}


class Stopwatch(threading.local):
    charged = 0.0  # to any phase, by this thread

    def timed(self, function: Callable, phase: str, totals: Counter) -> Callable:
        @wraps(function)
        def call(*arguments: object, **keywords: object) -> object:
            before = time.thread_time() - self.charged
            try:
                return function(*arguments, **keywords)
            finally:
                spent = time.thread_time() - self.charged - before
                self.charged += spent
                totals[phase] += spent

        return call


def main() -> None:
    report = Path(sys.argv.pop(1))
    stopwatch, totals = Stopwatch(), Counter(dict.fromkeys(PHASES, 0.0))
    for phase, functions in PHASES.items():
        for owner, name in functions:
            setattr(owner, name, stopwatch.timed(getattr(owner, name), phase, totals))
    try:
        sys.exit(cli.main())
    finally:
        report.write_text(json.dumps(totals))
