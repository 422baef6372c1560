"""Verify the store, the index and their agreement. Changes nothing."""

from search.arguments import Parser
from search.shards.layout import is_cluster


def main(argv: list[str]) -> int:
    parser = Parser("check", __doc__)
    parser.add_data()
    data = parser.parse_args(argv).data

    if is_cluster(data):
        from tse_spider.cluster.upkeep import check_cluster

        print(check_cluster(data))
    else:
        from tse_spider.checking import check_directory

        print(check_directory(data))
    return 0
