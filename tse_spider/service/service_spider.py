"""The service's spider. It stays open, and passes messages between its run and the supervisor."""

import asyncio
from multiprocessing.connection import Connection

from scrapy import signals

from tse_spider.crawl.config import CrawlConfig
from tse_spider.pipelines import pass_ended
from tse_spider.scheduler import work_added
from tse_spider.service.messages import CrawlPlan, Job
from tse_spider.service.service_run import ServiceRun
from tse_spider.spiders.tse import TseSpider

POLL_SECONDS = 0.2


class ServiceSpider(TseSpider):
    """Takes `plan`, `jobs` and `pipe`, on which it receives further jobs, and None to stop."""

    plan: CrawlPlan
    jobs: list[Job]
    pipe: Connection

    def _open_run(self, config: CrawlConfig) -> ServiceRun:
        self.crawler.signals.connect(self._poll, signals.engine_started)
        self._service_run = ServiceRun(config, self.plan, self.jobs, self._stop)
        return self._service_run

    def _poll(self) -> None:
        run, engine = self._service_run, self.crawler.engine
        while self.pipe.poll():
            if (job := self.pipe.recv()) is None:
                self._stop()
                return
            run.add_job(job)
        if engine.running and engine.scheduler and not engine.paused:
            run.advance()
            self.crawler.signals.send_catch_log(work_added)
        run.commits.commit()
        if run.commits.failure or run.commits.is_closed:
            return
        if run.has_changed:
            run.has_changed = False
            self.crawler.signals.send_catch_log(pass_ended)
        if run.reports:
            self.pipe.send(run.reports)
            run.reports = []
        asyncio.get_running_loop().call_later(POLL_SECONDS, self._poll)
