"""Verify the store, the index and their agreement. Changes nothing."""

from search.common.arguments import Parser
from search.common.cluster_layout import is_cluster


def main(argv: list[str]) -> int:
    parser = Parser("check", __doc__)
    parser.add_data()
    data = parser.parse_args(argv).data

    if is_cluster(data):
        from tse_spider.cluster.sharded_collection import check_cluster

        print(check_cluster(data))
    else:
        from tse_spider.collection.check import check_directory

        print(check_directory(data))
    return 0
