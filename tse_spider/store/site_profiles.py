"""The stored profile of each site, and the pages that it is learned from. See `tse_spider.profiles`.

A site is named by its origin. The part of it that is a private site has a profile of its own, whose name is
the origin, a space and that private site.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import orjson

from search.document import Document
from tse_spider.items import PageItem
from tse_spider.protocols.urls import origin
from tse_spider.store.blobs import Blobs, DamagedBlobError
from tse_spider.store.database import Database
from tse_spider.store.pages import Pages
from tse_spider.store.records import decode_document, decode_record
from tse_spider.store.staleness import Staleness

_OF_ORIGIN = "is_canonical AND urls.url BETWEEN ?1 || '/' AND ?1 || '0'"
_OF_SITE = f"{_OF_ORIGIN} AND private_site = ?2"
_PROFILED = "(SELECT value FROM metadata WHERE name = 'profiled {}')"


def profile_name(url: str, private_site: str) -> str:
    """The name of a page's profile: its origin, and then its private site if it has one."""
    return f"{origin(url)} {private_site}" if private_site else origin(url)


class SiteProfiles:
    def __init__(self, db: Database, pages: Pages) -> None:
        self._db = db
        self._pages = pages
        self._contents = pages.contents
        self._blobs = Blobs()

    def get(self, site: str) -> bytes | None:
        for (blob,) in self._db.execute("SELECT profile FROM site_profiles WHERE origin = ?", (site,)):
            with suppress(DamagedBlobError):
                return self._blobs.unpack(blob)
        return None

    def put(self, site: str, profile: bytes | None) -> None:
        self._db.execute("DELETE FROM site_profiles WHERE origin = ?", (site,))
        if profile:
            self._db.execute("INSERT INTO site_profiles VALUES (?, ?)", (site, self._blobs.pack(profile)))

    def private_site_of(self, url: str) -> str:
        query = "SELECT private_site FROM urls JOIN pages ON pages.url = id WHERE urls.url = ?"
        return self._db.value(query, url) or ""

    def parts_of(self, site: str) -> set[str]:
        """An origin, and the names of its private parts that have pages or a profile."""
        query = f"""SELECT origin FROM site_profiles WHERE origin BETWEEN ?1 AND ?1 || '!'
            UNION SELECT ?1 || ' ' || private_site FROM urls CROSS JOIN pages ON pages.url = id
            WHERE {_OF_ORIGIN} AND length(private_site)"""
        return {site, *(name for (name,) in self._db.execute(query, (site,)))}

    def changed_urls(self) -> Iterator[str]:
        """The URLs that have changed since `mark_current`. After a change of bans, any may have."""
        query = f"""SELECT urls.url FROM changes CROSS JOIN urls ON id = changes.url WHERE number > iif(
            {_PROFILED.format("bans")} = (SELECT value FROM metadata WHERE name = 'ban version'),
            CAST({_PROFILED.format("change")} AS INTEGER), 0)"""
        return (url for (url,) in self._db.execute(query))

    def store_state(self) -> tuple[str, int]:
        """A value that differs after any change of pages or bans."""
        ban_version = self._db.value("SELECT value FROM metadata WHERE name = 'ban version'")
        return str(ban_version), self._pages.last_change()

    def reindex(self, url_ids: Iterable[int]) -> None:
        """Have the index take these pages again, if they are still stored."""
        query = "INSERT OR REPLACE INTO changes (url) SELECT url FROM pages WHERE url = ?"
        self._db.executemany(query, zip(url_ids))

    def mark_current(self, state: tuple[str, int]) -> None:
        query = "INSERT OR REPLACE INTO metadata VALUES ('profiled bans', ?), ('profiled change', ?)"
        self._db.execute(query, state)

    def staleness(self) -> dict[str, Staleness]:
        """Of the profile of each large site."""
        known = orjson.loads(
            self._db.value("SELECT value FROM metadata WHERE name = 'profiled sites'") or "{}"
        )
        return {site: Staleness(*numbers) for site, numbers in known.items()}

    def note_staleness(self, by_site: Mapping[str, Staleness]) -> None:
        large = {site: list(each) for site, each in (self.staleness() | dict(by_site)).items() if each.pages}
        self._db.execute("DELETE FROM metadata WHERE name = 'profiled sites'")
        if large:
            self._db.execute(
                "INSERT INTO metadata VALUES ('profiled sites', ?)", (orjson.dumps(large).decode(),)
            )

    def page_ids(self, site: str) -> dict[str, int]:
        """The id of each canonical URL that is not banned."""
        query = f"""SELECT urls.url, id FROM urls CROSS JOIN pages ON pages.url = id
            WHERE NOT banned AND {_OF_SITE}"""
        return dict(self._db.execute(query, site.partition(" ")[::2]))

    def item(self, url_id: int, url: str) -> PageItem | None:
        """A page's item, without its links. None if it is damaged."""
        query = "SELECT dictionary, record FROM pages CROSS JOIN contents ON id = content WHERE url = ?"
        with suppress(DamagedBlobError):
            item = decode_record(self._contents.unpack(*self._db.execute(query, (url_id,)).fetchone())).item
            item.url = url
            return item
        return None

    def documents(self, site: str, through: float) -> Iterator[tuple[int, Document]]:
        """Each canonical page that is not damaged and has no change after `through`, with its URL's id."""
        query = f"""SELECT urls.id, urls.url, dictionary, record FROM urls
            CROSS JOIN pages ON pages.url = urls.id CROSS JOIN contents ON contents.id = content
            WHERE {_OF_SITE} AND NOT EXISTS (SELECT 1 FROM changes WHERE url = urls.id AND number > ?3)"""
        for url_id, url, dictionary, blob in self._db.execute(query, (*site.partition(" ")[::2], through)):
            with suppress(DamagedBlobError):
                document = decode_document(self._contents.unpack(dictionary, blob))
                document.url = url
                yield url_id, document
