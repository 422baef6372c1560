"""One crawl over many shards, each an ordinary data directory that owns some of the hosts.

    placement.py makes or finds the shards, on the user's Ray or on that of local_ray.py
    driver.py    plans the passes, starts a worker beside each shard, and concludes
    relay.py     carries links between the workers in rounds, and knows when the crawl is over
    worker.py    runs the usual spider, with a frontier that posts other shards' links to an outbox
    merged_store.py     gathers the shards' URLs and links into one store, for whatever needs the whole graph

Ray is imported only to crawl, or to reach a shard that is not on this machine.
"""
