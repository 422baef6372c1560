"""`scrapy crawl`, with the messages, summary and exit statuses of `tse crawl`."""

import argparse

from scrapy.commands import crawl
from scrapy.crawler import CrawlerProcessBase

from search.common.terminal import exit_status
from search.errors import UsageError

_MISTAKEN_FOR_SEEDS = {"seed", "url", "urls", "start_url", "start_urls"}


class CrawlCommand(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != ["tse"] or (process := self.crawler_process) is None:
            super().run(args, opts)
            return
        self.exitcode = exit_status(lambda: _crawl(process, opts.spargs))


def _crawl(process: CrawlerProcessBase, arguments: dict[str, str]) -> int:
    from tse_spider.runner import launch

    if mistaken := _MISTAKEN_FOR_SEEDS.intersection(arguments):
        raise UsageError(f"the spider takes -a seeds=FILE, not -a {min(mistaken)}; `tse crawl` takes URLs")
    return launch(process, **arguments)
