"""One crawl over many shards, each an ordinary data directory that owns some of the hosts.

    placement.py makes or finds the shards, on the user's Ray or on that of local_ray.py
    driver.py    plans the passes, starts a worker beside each shard, and concludes
    relay.py     carries links between the workers in rounds, and knows when the crawl is over
    worker.py    runs the usual spider, with a frontier that posts other shards' links to an outbox
    merged_store.py     gathers the shards' URLs and links into one store, for whatever needs the whole graph

Ray is imported only to crawl, or to reach a shard that is not on this machine.
"""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from search.common.cluster_layout import is_cluster
from tse_spider.store import Store


def whole_store(data: Path, *, contents: bool = False) -> AbstractContextManager[Store]:
    """A directory's store, for reading. A cluster's holds the pages' text and bytes only with `contents`."""
    if not is_cluster(data):
        return Store(data)
    from tse_spider.cluster.merge.merged_store import cluster_store

    return cluster_store(data, contents=contents)


def whole_index(data: Path) -> AbstractContextManager[Path]:
    """The folder of one index that holds all of a directory's pages."""
    if not is_cluster(data):
        return nullcontext(data / "index")
    from tse_spider.cluster.sharded_collection import cluster_index

    return cluster_index(data)
