"""Brings a collection in line with who may read its sites."""

from pathlib import Path

from search.common.cluster_layout import ClusterLayout, is_cluster
from search.common.config import Config
from search.moderation.curation import Curation, remember_readers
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


def privacy_of(data: Path) -> list[StoredPrivacy]:
    """What each store on this machine records about private sites."""
    folders = ClusterLayout.load(data).folders_here(data) if is_cluster(data) else [data]
    return [stored_privacy(folder) for folder in folders if folder]
