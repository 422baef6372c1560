"""One crawl over many shards. Each shard is an ordinary data directory that owns some of the hosts.

The driver (`tse crawl`) starts a worker beside each shard, and forwards URLs between them: see `crawl/`.
Work that needs the whole link graph runs on a temporary store of all the shards: see `merge/`.
Ray is imported only if the shards are on the nodes of a Ray cluster.
"""
