"""Hides the pages whose canonical URL is on another shard. `copies.keys` mirrors the store's list."""

import numpy as np

from search.errors import TseError
from search.index.locations import page_keys
from search.shards.index_source import COPIES_FILE, read_copies, save_copies
from tse_spider.store import Store


def save_remote_duplicates(store: Store) -> None:
    save_copies(store.data / "index", store.shard_signals.remote_duplicates())


def check_remote_duplicates(store: Store) -> None:
    index = store.data / "index"
    if wrong := len(np.setxor1d(page_keys(store.shard_signals.remote_duplicates()), read_copies(index))):
        raise TseError(
            f"{index / COPIES_FILE} and the store disagree on whether {wrong:,} of the pages are duplicates;"
            " `tse index` rebuilds it"
        )
