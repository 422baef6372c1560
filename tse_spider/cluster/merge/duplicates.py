"""A shard's pages that another shard shows: the store lists them, and `copies.keys` follows that list."""

import numpy as np

from search.errors import TseError
from search.index.locations import page_keys
from search.shards.index_source import COPIES_FILE, read_copies, save_copies
from tse_spider.store import Store


def hide_copies(store: Store) -> None:
    save_copies(store.data / "index", store.shard_signals.remote_duplicates())


def check_copies(store: Store) -> None:
    index = store.data / "index"
    if wrong := len(np.setxor1d(page_keys(store.shard_signals.remote_duplicates()), read_copies(index))):
        raise TseError(
            f"{index / COPIES_FILE} and the store disagree on whether {wrong:,} of the pages are copies;"
            " `tse index` rebuilds it"
        )
