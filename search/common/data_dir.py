"""The names in a data directory, and in each shard's folder."""

INDEX_FOLDER = "index"
STORE_FILE = "store.sqlite"
WRITE_LOCK_FILE = "lock"
SERVICE_LOCK_FILE = "service.lock"  # held by `tse run`
WAITING_LOCK_FILE = "waiting.lock"  # held by a command that waits for `tse run` to give up the write lock
SERVICE_FILE = "service.json"
USAGE_FILE = "usage.sqlite"
USAGE_EPOCH_FILE = "usage.epoch"  # changes when servers must drop the counts that they have not saved
RULES_FILE = "curation.json"  # also copied into the index
RULES_LOCK_FILE = "curation.lock"
BOOSTS_FILE = "boosts.json"
LAYOUT_FILE = "cluster.json"
ORIGINAL_LAYOUT_FILE = "cluster.original.json"  # in the backup of a cluster whose shards are on Ray nodes
PLAN_FILE = "forget.plan"  # while `tse forget` is unfinished
