"""Rebuild the index from the stored pages. The old one answers searches until the new one is whole."""

import time

from search.common.arguments import Parser
from search.common.terminal import say
from tse_spider.collection import open_collection


def main(argv: list[str]) -> int:
    parser = Parser("index", __doc__)
    parser.add_data()
    data = parser.parse_args(argv).data
    began = time.monotonic()
    with open_collection(data).write() as writer:
        pages = writer.update_index(fresh=True)
    say(f"Indexed {pages:,} pages in {time.monotonic() - began:.1f} s.")
    return 0
