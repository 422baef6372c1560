"""Rebuild the index from the stored pages. The old one answers searches until the new one is whole."""

import time
from pathlib import Path

from search.common.arguments import Parser
from search.common.cluster_layout import is_cluster
from search.common.terminal import say


def main(argv: list[str]) -> int:
    parser = Parser("index", __doc__)
    parser.add_data()
    data = parser.parse_args(argv).data
    began = time.monotonic()
    pages = _rebuild(data)
    say(f"Indexed {pages:,} pages in {time.monotonic() - began:.1f} s.")
    return 0


def _rebuild(data: Path) -> int:
    if is_cluster(data):
        from tse_spider.cluster.sharded_collection import rebuild_indexes

        return rebuild_indexes(data)

    from tse_spider.indexing.indexer import Indexer
    from tse_spider.store import Store

    with Store(data, write=True) as store, Indexer(store, fresh=True) as indexer:
        indexer.finish()
        return len(store.pages)
