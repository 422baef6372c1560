"""Brings the stored pages in line with bans, readers and the seeds' credentials. Use it in a transaction."""

from contextlib import suppress

from search.moderation.curation import Curation
from search.moderation.readers import Readers
from search.moderation.sites import site_key
from tse_spider.store import Store
from tse_spider.store.blobs import DamagedBlobError
from tse_spider.store.private_sites import fingerprint_on
from tse_spider.store.records import decode_record, encode_record


def apply_curation(store: Store, curation: Curation) -> None:
    store.pages.apply_bans(curation)
    store.pages.private_sites.set_readers(curation.readers)
    mark_private_sites(store)


def mark_private_sites(store: Store) -> None:
    """Move each page whose private site has changed."""
    sites = store.pages.private_sites
    sites.clear()
    rows = store.db.execute(
        """SELECT pages.url, urls.url, login, private_site FROM pages
        CROSS JOIN urls ON urls.id = pages.url WHERE ? OR login || private_site != ''""",
        (bool(sites),),
    )
    moves = [(id_, url, new) for id_, url, login, old in rows if (new := sites.site_of(url, login)) != old]
    for move in moves:
        _move(store, *move)
    if moves:
        store.db.raise_ban_version()


def sites_in_use(store: Store, readers: Readers) -> set[str]:
    """The sites that have a seed or a page in the store."""
    if not readers.by_url:
        return set()
    seeds = {site_key(url) for (url,) in store.db.execute("SELECT url FROM seeds")}
    pages = store.db.execute("SELECT urls.url, private_site FROM pages CROSS JOIN urls ON id = pages.url")
    return seeds | {site for url, marked in pages for site in (readers.site_of(url), marked) if site}


def _move(store: Store, url_id: int, url: str, site: str) -> None:
    """Give a page a copy of its content that belongs to a private site, or with "" to the public."""
    pages, record = store.pages, None
    old, old_site, fingerprint = store.db.execute(
        "SELECT id, private_site, fingerprint FROM pages JOIN contents ON id = content WHERE url = ?",
        (url_id,),
    ).fetchone()
    sharing = store.db.execute("SELECT url FROM pages WHERE content = ?", (old,)).fetchall()
    with suppress(DamagedBlobError):
        record = pages.contents.read(old)
    if record and len(sharing) > 1:  # it has the menus of only one of them, until each is fetched again
        shared = decode_record(record)
        shared.item.boilerplate = ""
        record = encode_record(shared.item, shared.headers, shared.body)
        pages.contents.write(old, fingerprint, url, record)
        for (duplicate,) in sharing:
            pages.clear_validators(duplicate)
            pages.note_change(duplicate)
    fingerprint = fingerprint_on(site, fingerprint.removeprefix(fingerprint_on(old_site, "")))
    content = pages.content_with(fingerprint) or pages.contents.write(None, fingerprint, url, record)
    store.db.execute("UPDATE pages SET private_site = ? WHERE url = ?", (site, url_id))
    pages.make_duplicate(url_id, content)
