"""The crawl process, as the supervisor sees it. It may be killed at any moment, and loses nothing."""

import os
import signal
import time
from contextlib import suppress
from math import inf
from multiprocessing.connection import Connection

from search.common.processes import exit_with_parent, start_child
from search.errors import TseError
from tse_spider.service.messages import CrawlPlan, Fault, Job, SiteReport


class CrawlerProcess:
    def __init__(self, plan: CrawlPlan, jobs: list[Job], *, is_turn: bool) -> None:
        self.is_turn = is_turn  # one turn of a cluster, which ends by itself
        self.began = time.monotonic()
        self._deadline = inf
        self._process, self._pipe = start_child(_crawl, plan, jobs, is_turn)

    @property
    def is_stopping(self) -> bool:
        return self._deadline < inf

    def send(self, job: Job | None) -> None:
        with suppress(OSError):  # `exit_status` tells of its death
            self._pipe.send(job)

    def receive(self) -> list[SiteReport]:
        reports = []
        with suppress(EOFError, OSError):
            while self._pipe.poll():
                reports += self._pipe.recv()
        return reports

    def stop(self, patience: float) -> None:
        """Ask it to stop. `exit_status` kills it after so many seconds."""
        if not self.is_stopping:
            self.send(None)
        self._deadline = min(self._deadline, time.monotonic() + patience)

    def exit_status(self) -> int | None:
        if time.monotonic() > self._deadline:
            self._process.kill()
        return self._process.exitcode

    def close(self) -> None:
        """Also ends the processes that it has started."""
        self._process.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid or 0, signal.SIGKILL)
        self._process.join()
        self._process.close()
        self._pipe.close()


def _crawl(pipe: Connection, plan: CrawlPlan, jobs: list[Job], is_turn: bool) -> None:
    os.setsid()  # Ctrl-C is for the supervisor, which stops this process
    exit_with_parent(with_group=True)
    os.nice(5)  # searches go first
    try:
        if is_turn:
            from tse_spider.service.cluster_turn import take_turn

            take_turn(plan, jobs, pipe)
        else:
            from tse_spider.runner import crawler_process, run_spider
            from tse_spider.service.service_spider import ServiceSpider

            process = crawler_process(plan.settings)
            run_spider(process, ServiceSpider, handles_signals=False, plan=plan, jobs=jobs, pipe=pipe)
    except (TseError, OSError) as error:
        pipe.send([Fault(str(error))])
        raise SystemExit(1) from None
