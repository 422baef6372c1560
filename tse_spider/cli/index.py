"""Rebuild the index from the stored pages. Searches use the old one until the new one is complete."""

import time

from search.common.arguments import Parser
from search.common.terminal import say
from search.common.wording import counted
from search.errors import UsageError
from search.moderation.curation import remember_readers
from tse_spider.cli.crawl import add_settings, given_settings
from tse_spider.collection import open_collection


def main(argv: list[str]) -> int:
    parser = Parser("index", __doc__)
    parser.add_data()
    parser.add_argument(
        "--reparse", action="store_true", help="first extract each page again from its stored bytes"
    )
    add_settings(parser)
    arguments = parser.parse_args(argv)
    if arguments.set and not arguments.reparse:
        raise UsageError("-s applies only with --reparse")
    began, collection, failures = time.monotonic(), open_collection(arguments.data), 0
    with collection.write() as writer:
        remember_readers(arguments.data, arguments.config)
        if arguments.reparse:
            from tse_spider.runner import reparse

            counts = writer.on_stores(reparse, given_settings(arguments), collection.is_sharded)
            done, failures = map(sum, zip(*counts, strict=True))
            failed = f"; {failures:,} failed, and stay as they were" if failures else ""
            say(f"Reparsed {counted(done, 'page')}{failed}.")
        pages = writer.update_index(fresh=True)
    say(f"Indexed {pages:,} pages in {time.monotonic() - began:.1f} s.")
    return 1 if failures else 0
