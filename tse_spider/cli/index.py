"""Rebuild the index from the stored pages. The old one answers searches until the new one is whole."""

import time

from search.arguments import Parser
from search.terminal import say


def main(argv: list[str]) -> int:
    parser = Parser("index", __doc__)
    parser.add_data()
    data = parser.parse_args(argv).data

    from tse_spider.indexer import Indexer
    from tse_spider.store import Store

    began = time.monotonic()
    with Store(data, write=True) as store, Indexer(store, fresh=True) as indexer:
        indexer.finish()
        say(f"Indexed {len(store.pages):,} pages in {time.monotonic() - began:.1f} s.")
    return 0
