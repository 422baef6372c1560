"""`scrapy crawl`, with the messages, summary and exit statuses of `tse crawl`."""

import argparse

from scrapy.commands import crawl

from search.terminal import exit_status


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != ["tse"] or (process := self.crawler_process) is None:
            super().run(args, opts)
            return
        from tse_spider.crawl.launch import launch

        self.exitcode = exit_status(lambda: launch(process, **opts.spargs))
