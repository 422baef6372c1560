"""Runs `tse` and `scrapy` in processes of their own, forked from one that has done the slow imports."""

import multiprocessing
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
TIMEOUT = 90

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["pytest", "tests.warm"])


@dataclass
class Finished:
    status: int
    out: str
    err: str


class Command:
    """`prepare`, a function at the top level of an importable module, runs first in the new process."""

    def __init__(self, argv, folder, environment=(), prepare=None):
        self._logs = Path(tempfile.mkdtemp(dir=folder, prefix="logs-"))
        arguments = ([str(each) for each in argv], folder, dict(environment), self._logs, prepare)
        self._process = _CONTEXT.Process(target=_main, args=arguments)
        self._process.start()
        self.pid = self._process.pid

    def signal(self, number):
        if self._process.is_alive():
            os.kill(self.pid, number)

    def wait(self):
        self._process.join(TIMEOUT)
        has_hung = self._process.is_alive()
        self.kill()
        finished = Finished(self._process.exitcode, *((self._logs / name).read_text() for name in "12"))
        assert not has_hung, finished
        return finished

    def kill(self):
        self._process.kill()
        self._process.join()


def _main(argv, folder, environment, logs, prepare):
    os.chdir(folder)
    os.environ.pop("TSE_DATA", None)
    os.environ.update(environment)
    sys.path.insert(0, str(folder))
    for descriptor in (1, 2):
        os.dup2(os.open(logs / str(descriptor), os.O_WRONLY | os.O_CREAT), descriptor)
    if prepare:
        prepare()
    sys.argv = argv
    if argv[0] == "scrapy":
        from scrapy.cmdline import execute

        execute()
    from tse_spider.cli import main

    sys.exit(main())
