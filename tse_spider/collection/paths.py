"""Turns a path or a file: URL that a user types into the URLs under which a collection knows it."""

import os
from pathlib import Path
from typing import NamedTuple

from search.common.cluster_layout import ClusterLayout
from tse_spider.collection import open_collection
from tse_spider.folders.folder import INDEX_PAGE
from tse_spider.protocols.file_urls import is_explicit_path, path_of, typed_file_url
from tse_spider.store import Store


class LocalPath(NamedTuple):
    url: str  # its file: URL
    published: list[str]  # its URLs under each --base-url; one that ends with $ stands for that page alone
    is_seed: bool


def local_path(data: Path, text: str) -> LocalPath | None:
    """The file or folder that a text names. None if there is none, so it may be a host or a web URL."""
    if "://" in text and not is_explicit_path(text):
        return None
    url = typed_file_url(text)
    exists = os.path.lexists(path_of(url).rstrip("*$"))
    starts_here = exists or os.path.lexists(text.partition("/")[0])
    collection = open_collection(data)
    may_have_folders = not collection.is_sharded or not ClusterLayout.load(data).ray
    is_worth_reading = not collection.is_sharded or starts_here or is_explicit_path(text)  # merging is slow
    if may_have_folders and is_worth_reading and collection.has_store():
        with collection.read() as store:
            if known := _in_store(store, url, starts_here, is_explicit_path(text)):
                return known
    is_path = text.startswith("file:") or (is_explicit_path(text) and exists and text.strip("./"))
    return LocalPath(url, [], is_seed=False) if is_path else None


def _in_store(store: Store, url: str, starts_here: bool, is_explicit: bool) -> LocalPath | None:
    bases = {seed: each.options.get("base_url") for each in store.history.passes() for seed in each.seeds}
    url += "/" * (f"{url}/" in bases)
    folders = [seed for seed in bases if url.startswith(seed)]
    published = [_published(base + url.removeprefix(seed)) for seed in folders if (base := bases[seed])]
    is_known = any(store.urls.has_prefix(each.rstrip("*$")) for each in (url, *published))
    is_path = (is_known or folders) if is_explicit else folders and (starts_here or is_known)
    return LocalPath(url, published, url in bases) if is_path else None


def _published(url: str) -> str:
    page = url.removesuffix("$")
    return f"{page.removesuffix(INDEX_PAGE)}$" if page.endswith(f"/{INDEX_PAGE}") else url
