"""`tse check`: verifies a store, its index, and that they agree."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from search.common.data_dir import INDEX_FOLDER, STORE_FILE
from search.common.wording import counted
from search.errors import MissingIndexError, TseError
from search.index.check import check_index
from search.moderation.curation import Curation
from tse_spider.indexing.indexer import Checkpoint
from tse_spider.store import Store
from tse_spider.store.integrity import check_store, latest_changes


def check_directory(data: Path, curation: Curation | None = None) -> str:
    """Returns a line on what it holds, or raises with the first fault."""
    curation = curation or Curation.load(data)
    if not (data / STORE_FILE).exists() and (data / INDEX_FOLDER).exists():
        pages = _count(check_index(data / INDEX_FOLDER).urls, curation)
        return f"The index is sound, with {pages}. There is no store."
    # The index first: during a crawl it may then be behind the store, but never ahead.
    try:
        index = check_index(data / INDEX_FOLDER)
        checkpoint, indexed = index.checkpoint, index.urls
    except MissingIndexError:
        checkpoint, indexed = "", set()
    with Store(data) as store, store.transaction():
        check_store(store)
        behind = _check_agreement(store, Checkpoint.read(store, checkpoint).change, indexed)
        pages = _count(store.pages.urls(), curation)
        if behind and store.history.status() not in ("running", "interrupted", "stopped"):
            raise TseError(f"the index lacks {behind:,} of the store's changes; `tse index` rebuilds it")
    lag = f" The index is {behind:,} changes behind, and catches up as the crawl goes on." if behind else ""
    return f"The store and the index are sound and agree: {pages}.{lag}"


def _count(urls: Iterable[str], curation: Curation) -> str:
    counts = Counter(map(curation.is_banned, urls))
    return counted(counts[False], "page") + (f", and {counts[True]:,} banned" if counts[True] else "")


def _check_agreement(store: Store, change: int, indexed: set[str]) -> int:
    """Returns how many changes the index has yet to take. Empties `indexed`."""
    behind, wrong = 0, []
    for url, number, is_canonical in latest_changes(store):
        if number > change:
            behind += 1
        elif is_canonical != (url in indexed):
            wrong.append(url)
        indexed.discard(url)
    if wrong := wrong + sorted(indexed):
        raise TseError(
            f"the index and the store disagree on {len(wrong):,} pages, such as {wrong[0]};"
            " `tse index` rebuilds it"
        )
    return behind
