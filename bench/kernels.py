"""Compiling the kernels beforehand, so that the first run that is timed does not pay for it."""

import sys
import tempfile
from functools import partial

from bench.processes import TSE, run
from bench.synthetic import Site

WARM_UP = "import sys, search; search.Searcher(sys.argv[1]).warm_up()"


def compile_kernels() -> None:
    site = Site(100)
    with tempfile.TemporaryDirectory() as data:
        for half in (range(50), range(50, 100)):  # the second makes a merge
            run([TSE, "import", "-", "--data", data], feed=partial(site.write_warc, half, "http://warm.test"))
        run([sys.executable, "-c", WARM_UP, data])
