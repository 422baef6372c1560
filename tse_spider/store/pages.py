"""The stored pages. Each distinct content is stored once, and one of its URLs is the canonical one."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from search.common.wording import counted, first_few
from search.document import Document
from search.moderation.curation import Curation
from tse_spider.items import PageItem
from tse_spider.protocols.http_dates import timestamp
from tse_spider.store.blobs import DamagedBlobError
from tse_spider.store.contents import Contents
from tse_spider.store.database import Database
from tse_spider.store.links import Links
from tse_spider.store.private_sites import PrivateSites, fingerprint_on
from tse_spider.store.records import decode_document, decode_record, encode_record, storable_copy
from tse_spider.store.urls import Urls

Change = Literal["added", "changed", "unchanged", "duplicate"]

_NAMED_PAGES = 50
_STORED_PAGES = """
    SELECT urls.id, urls.url, coalesce(depth, 0), dictionary, record, fetched
    FROM pages CROSS JOIN urls ON urls.id = pages.url CROSS JOIN contents ON contents.id = content
"""
# The choice of a content's canonical URL. It does not depend on the order in which URLs were found.
_CANONICAL_PAGE = """
    SELECT pages.url, is_canonical FROM pages JOIN urls ON urls.id = pages.url WHERE content = ?
    ORDER BY banned, canonical_rank, instr(urls.url, '?') > 0, urls.url NOT LIKE 'https:%',
        length(urls.url), urls.url
    LIMIT 1
"""


@dataclass(slots=True)
class RawResponse:
    """A page as it was served, after any transfer compression was undone."""

    body: bytes
    headers: Sequence[tuple[str, str]] = ()
    fetched: float = field(default_factory=time.time)

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key.lower() == name), "")

    def last_modified(self) -> str:
        """The header, unless it is as late as the response: an edit in that second would not change it."""
        written = self.header("last-modified")
        modified, served = timestamp(written), timestamp(self.header("date")) or self.fetched
        return written if modified is not None and modified + 1 <= served else ""


class StoredPage(NamedTuple):
    id: int  # of its URL
    item: PageItem  # without its links, which are in `Links`
    raw: RawResponse


class PageMeta(NamedTuple):
    """A page's row: its content's id, its validators and its flags."""

    content: int
    is_canonical: bool  # or else it is a duplicate
    etag: str
    last_modified: str
    needs_javascript: bool
    login_wall: bool
    imported: bool
    login: str  # the seed whose credentials fetched it, if any


_PAGE_META = f"SELECT {', '.join(PageMeta._fields)} FROM pages WHERE url = ?"


class Pages:
    def __init__(self, db: Database, urls: Urls, links: Links) -> None:
        self._db = db
        self._urls = urls
        self._links = links
        self.contents = Contents(db)
        self.private_sites = PrivateSites(db)
        self.damaged: list[str] = []  # the URLs of the pages that were skipped because they are damaged

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM pages WHERE is_canonical").fetchone()[0])

    def count_unbanned(self) -> int:
        return self._db.value("SELECT count(*) FROM pages WHERE is_canonical AND NOT banned") or 0

    def __iter__(self) -> Iterator[StoredPage]:
        """The canonical pages that are not damaged, one at a time, in the order of discovery."""
        rows = self._db.execute(f"{_STORED_PAGES} WHERE is_canonical ORDER BY pages.url")
        return filter(None, map(self._stored_page, rows))

    def urls(self) -> Iterator[str]:
        """The canonical URLs."""
        query = "SELECT urls.url FROM pages CROSS JOIN urls ON id = pages.url WHERE is_canonical"
        return (url for (url,) in self._db.execute(query))

    def imported(self) -> set[int]:
        return {url_id for (url_id,) in self._db.execute("SELECT url FROM pages WHERE imported")}

    def at(self, url_id: int) -> StoredPage | None:
        """The page at a URL, which may be a duplicate. None if there is none, or it is damaged."""
        row = self._db.execute(f"{_STORED_PAGES} WHERE pages.url = ?", (url_id,)).fetchone()
        return self._stored_page(row) if row else None

    def _stored_page(self, row: tuple[int, str, int, int, bytes, float]) -> StoredPage | None:
        url_id, url, depth, dictionary, blob, fetched = row
        try:
            record = decode_record(self.contents.unpack(dictionary, blob))
        except DamagedBlobError:
            self.damaged.append(url)
            return None
        record.item.url, record.item.depth = url, depth
        return StoredPage(url_id, record.item, RawResponse(record.body, record.headers, fetched))

    def page_meta(self, url_id: int) -> PageMeta | None:
        """A damaged page has no validators, so that it is fetched in full and saved again."""
        if (row := self._db.execute(_PAGE_META, (url_id,)).fetchone()) is None:
            return None
        meta = PageMeta(*row)
        if (meta.etag or meta.last_modified) and not self.is_intact(url_id, meta.content):
            return meta._replace(etag="", last_modified="")
        return meta

    def is_intact(self, url_id: int, content: int) -> bool:
        """Whether a page's content and links match their checksums."""
        return self.contents.is_intact(content) and self._links.are_intact(url_id)

    def fingerprint_of(self, item: PageItem) -> str:
        """The fingerprint under which an item's content is stored, if its URL keeps its `login`."""
        login = self._db.value(
            "SELECT login FROM pages JOIN urls ON id = pages.url WHERE urls.url = ?", item.url
        )
        return fingerprint_on(self.private_sites.site_of(item.url, login or ""), item.fingerprint)

    def content_with(self, fingerprint: str) -> int | None:
        return self._db.value("SELECT id FROM contents WHERE fingerprint = ?", fingerprint)

    def canonical_url_of(self, fingerprint: str) -> str | None:
        """The canonical URL of the content with this fingerprint."""
        query = """SELECT urls.url FROM contents JOIN pages ON content = contents.id
            JOIN urls ON urls.id = pages.url WHERE fingerprint = ? AND is_canonical"""
        return self._db.value(query, fingerprint)

    def save(
        self, item: PageItem, raw: RawResponse, *, imported: bool = False, login: str | None = None
    ) -> Change:
        """Store a page and its links, replacing what its URL held. Call it inside a transaction.

        An item without a fingerprint is never a duplicate. No crawl removes an imported page.
        `login` is the seed whose credentials fetched it, or empty. By default, it stays as it was.
        """
        url_id = self._urls.ids[item.url]
        before = self.page_meta(url_id)
        if login is None or (login and before and not before.login and self._holds(url_id, item)):
            login = before.login if before else ""
        private_site = self.private_sites.site_of(item.url, login)
        fingerprint = fingerprint_on(private_site, item.fingerprint or item.url)
        content = self.content_with(fingerprint)
        if before and before.content != content:
            self.remove(url_id)
        was_canonical = bool(before and before.content == content and before.is_canonical)
        self._links.save_page(item)
        self._urls.set_url_status(url_id, "stored", _limit_note(item))
        self._db.execute("UPDATE urls SET depth = ? WHERE id = ? AND seed IS NULL", (item.depth, url_id))
        imported = imported or bool(before and before.imported)
        traits = {"imported": imported, "login": login, "private_site": private_site}
        if content is None:
            content = self._write_content(None, fingerprint, item.url, _shared_fields(item), raw)
            self._save_row(url_id, content, item, raw, is_canonical=True, **traits)
            self.note_change(url_id)
            return "changed" if before else "added"
        self._save_row(url_id, content, item, raw, is_canonical=was_canonical, **traits)
        is_canonical = self.choose_canonical(content) == url_id
        change = self._update_content(url_id, content, fingerprint, item, raw, was_canonical, is_canonical)
        return change if was_canonical else "duplicate"

    def _write_content(
        self, content: int | None, fingerprint: str, url: str, fields: PageItem, raw: RawResponse
    ) -> int:
        record = encode_record(fields, raw.headers, raw.body)
        return self.contents.write(content, fingerprint, url, record)

    def _holds(self, url_id: int, item: PageItem) -> bool:
        """Whether a page has exactly this content and these links already."""
        stored = self.at(url_id)
        is_same = stored is not None and _shared_fields(stored.item) == storable_copy(_shared_fields(item))
        return is_same and self._links.are_stored(item)

    def _save_row(
        self,
        url_id: int,
        content: int,
        item: PageItem,
        raw: RawResponse,
        **traits: object,
    ) -> None:
        columns = {
            "url": url_id,
            "content": content,
            "canonical_rank": 1 if item.canonical is None else 0 if item.canonical == item.url else 2,
            "etag": raw.header("etag"),
            "last_modified": raw.last_modified(),
            "fetched": raw.fetched,
            "link_count": len(item.links),
            "needs_javascript": item.needs_javascript,
            "login_wall": item.is_login_wall,
            **traits,
        }
        self._db.execute(
            f"INSERT OR REPLACE INTO pages ({', '.join(columns)}) VALUES (?{', ?' * (len(columns) - 1)})",
            tuple(columns.values()),
        )

    def _update_content(
        self,
        url_id: int,
        content: int,
        fingerprint: str,
        item: PageItem,
        raw: RawResponse,
        new_item: bool,
        new_bytes: bool,
    ) -> Change:
        """Items with one fingerprint may differ, as in an anchor. A date or boilerplate is no change."""
        if not (new_item or new_bytes):
            return "unchanged"
        after = storable_copy(_shared_fields(item))
        try:
            old = decode_record(self.contents.read(content))
        except DamagedBlobError:
            self._write_content(content, fingerprint, item.url, after, raw)
            self.note_change(url_id)
            return "changed"
        after = after if new_item else old.item
        after.keep_dates_of(old.item)
        raw = raw if new_bytes else RawResponse(old.body, old.headers)
        if (after, raw.body, list(raw.headers)) != (old.item, old.body, old.headers):
            self._write_content(content, fingerprint, item.url, after, raw)
        if after == old.item:
            return "unchanged"
        self.note_change(url_id)
        incidental = {name: getattr(old.item, name) for name in ("boilerplate", "published", "modified")}
        return "unchanged" if replace(after, **incidental) == old.item else "changed"

    def choose_canonical(self, content: int) -> int | None:
        """Mark and return a content's canonical URL. If no URL holds the content, delete it."""
        best = self._db.execute(_CANONICAL_PAGE, (content,)).fetchone()
        if best is None:
            self._db.execute("DELETE FROM contents WHERE id = ?", (content,))
            return None
        url_id, is_canonical = best
        if not is_canonical:
            swap = """UPDATE pages SET is_canonical = NOT is_canonical
                WHERE content = ? AND (is_canonical OR url = ?) RETURNING url"""
            for (swapped,) in self._db.execute(swap, (content, url_id)).fetchall():
                self.note_change(swapped)
        return int(url_id)

    def remove(self, url_id: int) -> None:
        """Delete a URL's page. If it was canonical, one of its duplicates becomes canonical."""
        delete = "DELETE FROM pages WHERE url = ? RETURNING content, is_canonical"
        for content, is_canonical in self._db.execute(delete, (url_id,)).fetchall():
            if is_canonical:
                self.note_change(url_id)
                if canonical := self.choose_canonical(content):
                    self.clear_validators(canonical)  # the stored bytes are still the deleted page's

    def make_duplicate(self, url_id: int, content: int) -> None:
        """Replace a page's content with one that is already stored."""
        row = self._db.execute("SELECT * FROM pages WHERE url = ?", (url_id,)).fetchone()
        self.remove(url_id)
        self._db.execute(
            f"INSERT INTO pages VALUES (?, ?, 0{', ?' * len(row[3:])})", (url_id, content, *row[3:])
        )
        self.choose_canonical(content)

    def apply_bans(self, curation: Curation) -> None:
        """Mark the banned pages. A banned URL is canonical only if all its duplicates are banned."""
        rows = self._db.execute(
            """SELECT pages.url, urls.url, content, banned FROM pages
            CROSS JOIN urls ON urls.id = pages.url WHERE ? OR banned""",
            (bool(curation.bans),),
        )
        changed = [row for row in rows if curation.is_banned(row[1]) != row[3]]
        self._db.executemany("UPDATE pages SET banned = NOT banned WHERE url = ?", (r[:1] for r in changed))
        for content in {row[2] for row in changed}:
            self.clear_validators(self.choose_canonical(content) or 0)  # the bytes may be a duplicate's
        if changed:
            self._db.raise_ban_version()

    def clear_validators(self, url_id: int) -> None:
        """Have the next crawl fetch the page in full."""
        self._db.execute("UPDATE pages SET etag = '', last_modified = '' WHERE url = ?", (url_id,))

    def clear_validators_of(self, seeds: Iterable[str]) -> None:
        """Have the next crawl fetch every page of these seeds in full."""
        self._db.execute(
            """UPDATE pages SET etag = '', last_modified = '' WHERE url IN (
                SELECT urls.id FROM urls JOIN seeds ON seeds.id = seed
                WHERE seeds.url IN (SELECT value FROM json_each(?)))""",
            (json.dumps(list(seeds)),),
        )

    def note_change(self, url_id: int) -> None:
        self._db.execute("INSERT OR REPLACE INTO changes (url) VALUES (?)", (url_id,))

    def note_all_changed(self) -> None:
        self._db.execute("INSERT OR REPLACE INTO changes (url) SELECT url FROM pages WHERE is_canonical")

    def last_change(self) -> int:
        return self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'changes'") or 0

    def changes(self, after: int, limit: int) -> Iterator[tuple[int, str, Document | None]]:
        """Each change's number and URL, with what the index should now hold: nothing, for a damaged page."""
        rows = self._db.execute(
            """SELECT number, urls.url, dictionary, record, private_site
            FROM changes JOIN urls ON urls.id = changes.url
            LEFT JOIN pages ON pages.url = changes.url AND is_canonical
            LEFT JOIN contents ON contents.id = content
            WHERE number > ? ORDER BY number LIMIT ?""",
            (after, limit),
        )
        for number, url, dictionary, blob, private_site in rows.fetchall():
            if document := None if blob is None else self._document(url, dictionary, blob):
                document.private_site = private_site
            yield number, url, document

    def _document(self, url: str, dictionary: int, blob: bytes) -> Document | None:
        try:
            document = decode_document(self.contents.unpack(dictionary, blob))
        except DamagedBlobError:
            self.damaged.append(url)
            return None
        document.url = url
        return document


def describe_damage(urls: list[str]) -> str:
    return (
        f"the stored copy of {counted(len(urls), 'page')} is damaged: {first_few(urls, _NAMED_PAGES)};"
        " the next `tse crawl` fetches a damaged page again, and an imported one must be imported again"
    )


def _shared_fields(item: PageItem) -> PageItem:
    """The item without the fields that belong to one URL, which other tables hold."""
    shared = item.copy()
    shared.url, shared.depth, shared.links = "", 0, []
    return shared


def _limit_note(item: PageItem) -> str:
    return f"{item.links_left_out} links past the limit were left out" if item.links_left_out else ""
