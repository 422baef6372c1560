"""Remove a seed and the pages that only it reaches. Imported pages stay."""

from search.arguments import Parser
from search.terminal import printable, say
from tse_spider.seeds import seed_url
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
        with Store(arguments.data) as store:
            for each in store.history.passes():
                print("\n".join(map(printable, each.seeds)))
        return 0
    seeds = list(dict.fromkeys(map(seed_url, arguments.urls)))

    from tse_spider.frontier.ownership import forget_seed
    from tse_spider.indexer import Indexer

    with Store(arguments.data, write=True) as store, Indexer(store) as indexer:
        with store.transaction():
            removed = sum(forget_seed(store, seed) for seed in seeds)
        indexer.finish()
        say(f"Forgot {', '.join(seeds)}: {removed:,} pages removed, {len(store.pages):,} left.")
    return 0
