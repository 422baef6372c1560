"""Remove a seed and the pages that only it reaches. Imported pages stay."""

from pathlib import Path

from search.common.arguments import Parser
from search.common.cluster_layout import is_cluster
from search.common.terminal import printable, say
from tse_spider.cluster import whole_store
from tse_spider.crawl.seeds import seed_url
from tse_spider.store import Store


def main(argv: list[str]) -> int:
    parser = Parser("forget", __doc__)
    parser.add_argument("urls", nargs="*", metavar="URL", help="a seed, as it was named")
    parser.add_argument("--list", action="store_true", help="show the remembered seeds instead")
    parser.add_data()
    arguments = parser.parse_intermixed_args(argv)
    if bool(arguments.urls) == arguments.list:
        parser.error("name a seed, or give --list")
    if arguments.list:
        with whole_store(arguments.data) as store:
            for each in store.history.passes():
                print("\n".join(map(printable, each.seeds)))
        return 0
    seeds = list(dict.fromkeys(map(seed_url, arguments.urls)))
    removed, left = _forget(arguments.data, seeds)
    say(f"Forgot {', '.join(seeds)}: {removed:,} pages removed, {left:,} left.")
    return 0


def _forget(data: Path, seeds: list[str]) -> tuple[int, int]:
    if is_cluster(data):
        from tse_spider.cluster.sharded_collection import forget_seeds

        return forget_seeds(data, seeds)

    from tse_spider.frontier.ownership import forget_seed
    from tse_spider.indexing.indexer import Indexer

    with Store(data, write=True) as store, Indexer(store) as indexer:
        with store.transaction():
            removed = sum(forget_seed(store, seed) for seed in seeds)
        indexer.finish()
        return removed, len(store.pages)
