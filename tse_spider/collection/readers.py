"""Brings a collection in line with who may read its sites."""

from pathlib import Path

from search.common.config import Config
from search.common.terminal import say
from search.moderation.curation import Curation, remember_readers
from search.moderation.sites import site_key
from tse_spider.collection import open_collection
from tse_spider.store.lock import is_locked
from tse_spider.store.private_sites import StoredPrivacy, stored_privacy


def apply_readers(data: Path, config: Config) -> bool:
    """Store the file's readers, and have store and index follow them and the seeds' credentials.

    Returns False if another process is writing. A crawl then does the rest by itself.
    """
    remember_readers(data, config)
    if Curation.load(data).readers.by_url or any(each.has_private_sites for each in privacy_of(data)):
        if is_locked(data):
            return False
        open_collection(data).apply_bans()
    return True


def warn_of_deleted_readers(data: Path, config: Config) -> None:
    """The owner who deletes a site's `readers` may expect it to become public."""
    private = set(map(site_key, Curation.load(data).readers.restricted()))
    for site in config.sites:
        if site.readers is None and not private.isdisjoint(map(site_key, site.addresses)):
            say(f'tse: {site.url} keeps its earlier readers; to make it public, set readers = "everyone"')


def privacy_of(data: Path) -> list[StoredPrivacy]:
    """What each store on this machine records about private sites."""
    return list(map(stored_privacy, open_collection(data).folders_here()))
