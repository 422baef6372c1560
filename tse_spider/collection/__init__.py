"""Operations on a whole data directory, whether it has one store or the shards of a cluster."""

from pathlib import Path
from typing import TYPE_CHECKING

from search.common.cluster_layout import is_cluster

if TYPE_CHECKING:  # it imports the store, which `tse mcp` needs only to read a page
    from tse_spider.collection.base import Collection


def open_collection(data: Path) -> "Collection":
    """Nothing is read or locked until a method is called."""
    if is_cluster(data):
        from tse_spider.collection.sharded import ShardedCollection

        return ShardedCollection(data)
    from tse_spider.collection.local import LocalCollection

    return LocalCollection(data)
