"""The pages: each distinct content once, under the best of the URLs that hold it."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeVar

import msgspec
import zstandard

from search.document import Document
from search.index.stored_fields import PackedDocument, StoredFields
from search.moderation.curation import Curation
from tse_spider.items import PageItem
from tse_spider.protocols.http_dates import timestamp
from tse_spider.store.links import Links
from tse_spider.store.urls import Urls

Change = Literal["added", "changed", "unchanged", "duplicate"]
Page = TypeVar("Page", Document, PageItem)
Decoded = TypeVar("Decoded")

_BANNED = 3  # added to a page's standing
_ENCODER = msgspec.msgpack.Encoder(enc_hook=str)
_AS_DOCUMENT = msgspec.msgpack.Decoder(Document)
_AS_ITEM = msgspec.msgpack.Decoder(PageItem)
_AS_FRAMES = msgspec.msgpack.Decoder(tuple[bytes, bytes])

_STORED_PAGES = """
    SELECT urls.id, urls.url, coalesce(depth, 0), item, body, headers, fetched
    FROM pages CROSS JOIN urls ON urls.id = pages.url CROSS JOIN contents ON contents.id = content
"""
# The best URL for a content. It does not depend on the order in which they were found.
_CANONICAL_PAGE = """
    SELECT pages.url, kept FROM pages JOIN urls ON urls.id = pages.url WHERE content = ?
    ORDER BY standing, instr(urls.url, '?') > 0, urls.url NOT LIKE 'https:%', length(urls.url), urls.url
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
        """Empty unless it is earlier than the answer, since otherwise a later change may not move it on."""
        written = self.header("last-modified")
        modified, served = timestamp(written), timestamp(self.header("date")) or self.fetched
        return written if modified is not None and modified + 1 <= served else ""


class StoredPage(NamedTuple):
    id: int  # of its URL, so it never changes
    item: PageItem  # without its links, which `Links` keeps
    raw: RawResponse


class PageMeta(NamedTuple):
    """How a URL holds its content."""

    content: int
    kept: bool  # otherwise it is a duplicate
    etag: str
    last_modified: str
    login_wall: bool
    imported: bool


def check_storable(item: PageItem) -> None:
    """Raises unless each field has its declared type. An unreadable item would halt the index."""
    _AS_ITEM.decode(_ENCODER.encode(item))
    _record_of(item)


def _record_of(item: PageItem) -> StoredFields:
    return StoredFields.of(
        Document(item.url, item.title, item.sections, item.description, item.keywords, item.alt_text)
    )


class Pages:
    def __init__(self, db: sqlite3.Connection, urls: Urls, links: Links) -> None:
        self._db = db
        self._urls = urls
        self._links = links
        self._compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
        self._decompress = zstandard.ZstdDecompressor().decompress

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM pages WHERE kept").fetchone()[0])

    def __iter__(self) -> Iterator[StoredPage]:
        """The kept pages, one at a time, in the order of discovery."""
        return map(self._stored_page, self._db.execute(f"{_STORED_PAGES} WHERE kept ORDER BY pages.url"))

    def at(self, url_id: int) -> StoredPage | None:
        """The content that a URL holds, whether it is the kept one or a twin."""
        row = self._db.execute(f"{_STORED_PAGES} WHERE pages.url = ?", (url_id,)).fetchone()
        return self._stored_page(row) if row else None

    def _stored_page(self, row: tuple[int, str, int, bytes, bytes, str, float]) -> StoredPage:
        url_id, url, depth, packed, body, headers, fetched = row
        head, record, _ = self._unpacked(packed, _AS_ITEM, url)
        item = replace(head, depth=depth, **record.text_fields())
        pairs = [(name, value) for name, value in json.loads(headers)]
        return StoredPage(url_id, item, RawResponse(_read(self._decompress, body, url), pairs, fetched))

    def _unpacked(
        self, packed: bytes, decoder: msgspec.msgpack.Decoder[Page], url: str
    ) -> tuple[Page, StoredFields, bytes]:
        """The page without its text; that text; and the frame that holds it."""
        head_frame, text_frame = _read(_AS_FRAMES.decode, packed, url)
        head = decoder.decode(_read(self._decompress, head_frame, url))
        head.url = url
        return head, _read(StoredFields.unpack, text_frame, url), text_frame

    def page_meta(self, url_id: int) -> PageMeta | None:
        query = f"SELECT {', '.join(PageMeta._fields)} FROM pages WHERE url = ?"
        row = self._db.execute(query, (url_id,)).fetchone()
        return PageMeta(*row) if row else None

    def content_with(self, fingerprint: str) -> int | None:
        row = self._db.execute("SELECT id FROM contents WHERE fingerprint = ?", (fingerprint,)).fetchone()
        return row[0] if row else None

    def canonical_url_of(self, fingerprint: str) -> str | None:
        """The URL under which this content is kept."""
        row = self._db.execute(
            """SELECT urls.url FROM contents JOIN pages ON content = contents.id
            JOIN urls ON urls.id = pages.url WHERE fingerprint = ? AND kept""",
            (fingerprint,),
        ).fetchone()
        return row[0] if row else None

    def save(self, item: PageItem, raw: RawResponse, *, imported: bool = False) -> Change:
        """Store a page and its links, replacing what its URL held. Call it inside a transaction.

        An item without a fingerprint is nobody's duplicate. An imported page is removed by no crawl.
        """
        url_id = self._urls.ids[item.url]
        before = self.page_meta(url_id)
        fingerprint = item.fingerprint or item.url
        content = self.content_with(fingerprint)
        if before and before.content != content:
            self.remove(url_id)
        was_kept = bool(before and before.content == content and before.kept)
        self._links.save_page(item)
        self._urls.set_url_status(url_id, "stored", _limit_note(item))
        self._db.execute("UPDATE urls SET depth = ? WHERE id = ? AND seed IS NULL", (item.depth, url_id))
        imported = imported or bool(before and before.imported)
        if content is None:
            row = (fingerprint, self._packed(item), *self._served(raw))
            content = self._db.execute("INSERT INTO contents VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0
            self._hold(url_id, content, item, raw, kept=True, imported=imported)
            self._note_change(url_id)
            return "changed" if before else "added"
        self._hold(url_id, content, item, raw, kept=was_kept, imported=imported)
        if self.choose_canonical(content) == url_id:
            update = "UPDATE contents SET headers = ?, body = ? WHERE id = ?"
            self._db.execute(update, (*self._served(raw), content))
        return self._update_item(url_id, content, item) if was_kept else "duplicate"

    def _packed(self, item: PageItem) -> bytes:
        """The text is packed as the index keeps it, so that indexing has only to copy it."""
        head = replace(item, url="", depth=0, links=[], sections=[], description="", keywords="", alt_text="")
        return _ENCODER.encode((self._compress(_ENCODER.encode(head)), _record_of(item).pack()))

    def _served(self, raw: RawResponse) -> tuple[str, bytes]:
        return json.dumps(raw.headers), self._compress(raw.body)

    def _hold(
        self, url_id: int, content: int, item: PageItem, raw: RawResponse, *, kept: bool, imported: bool
    ) -> None:
        standing = 1 if item.canonical is None else 0 if item.canonical == item.url else 2
        validators = (raw.header("etag"), raw.last_modified())
        traits = (len(item.links), item.needs_javascript, item.is_login_wall)
        self._db.execute(
            "INSERT OR REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (url_id, content, kept, standing, *validators, raw.fetched, *traits, imported),
        )

    def _update_item(self, url_id: int, content: int, item: PageItem) -> Change:
        """Equal fingerprints leave room for differences, as in a section's anchor."""
        update = "UPDATE contents SET item = ?1 WHERE id = ?2 AND item != ?1"
        if not self._db.execute(update, (self._packed(item), content)).rowcount:
            return "unchanged"
        self._note_change(url_id)
        return "changed"

    def choose_canonical(self, content: int) -> int | None:
        """Keep the content under its best URL, which is returned; drop it if no URL holds it."""
        best = self._db.execute(_CANONICAL_PAGE, (content,)).fetchone()
        if best is None:
            self._db.execute("DELETE FROM contents WHERE id = ?", (content,))
            return None
        url_id, is_kept = best
        if not is_kept:
            swap = "UPDATE pages SET kept = NOT kept WHERE content = ? AND (kept OR url = ?) RETURNING url"
            for (swapped,) in self._db.execute(swap, (content, url_id)).fetchall():
                self._note_change(swapped)
        return int(url_id)

    def remove(self, url_id: int) -> None:
        """The URL holds a page no longer. If it was the kept one, a twin takes its place."""
        delete = "DELETE FROM pages WHERE url = ? RETURNING content, kept"
        for content, kept in self._db.execute(delete, (url_id,)).fetchall():
            if kept:
                self._note_change(url_id)
                if heir := self.choose_canonical(content):
                    self.clear_validators(heir)  # the stored bytes are still those of the page that left

    def make_duplicate(self, url_id: int, content: int) -> None:
        """Let a page give up its own content for one that is already stored."""
        row = self._db.execute("SELECT * FROM pages WHERE url = ?", (url_id,)).fetchone()
        self.remove(url_id)
        self._db.execute(
            f"INSERT INTO pages VALUES (?, ?, 0{', ?' * len(row[3:])})", (url_id, content, *row[3:])
        )
        self.choose_canonical(content)

    def apply_bans(self, curation: Curation) -> set[int]:
        """Keep each content under a URL that is not banned, if any holds it, or a ban would hide them all.

        Returns the contents of the pages that are newly banned, or banned no longer.
        """
        rows = self._db.execute(
            """SELECT pages.url, urls.url, content, standing FROM pages
            CROSS JOIN urls ON urls.id = pages.url WHERE ? OR standing >= ?""",
            (bool(curation.bans), _BANNED),
        )
        misplaced = [row for row in rows if curation.is_banned(row[1]) != (row[3] >= _BANNED)]
        for url_id, _, _, standing in misplaced:
            standing += _BANNED if standing < _BANNED else -_BANNED
            self._db.execute("UPDATE pages SET standing = ? WHERE url = ?", (standing, url_id))
        contents = {content for _, _, content, _ in misplaced}
        for content in contents:
            self.clear_validators(self.choose_canonical(content) or 0)  # the stored bytes may be a twin's
        return contents

    def clear_validators(self, url_id: int) -> None:
        """Have the next crawl fetch the page in full."""
        self._db.execute("UPDATE pages SET etag = '', last_modified = '' WHERE url = ?", (url_id,))

    def _note_change(self, url_id: int) -> None:
        self._db.execute("INSERT OR REPLACE INTO changes (url) VALUES (?)", (url_id,))

    def last_change(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(number), 0) FROM changes").fetchone()[0])

    def changes(self, after: int, limit: int) -> Iterator[tuple[int, str, PackedDocument | None]]:
        """Each change's number and URL, with what the index should now hold for that URL."""
        rows = self._db.execute(
            """SELECT number, urls.url, item FROM changes JOIN urls ON urls.id = changes.url
            LEFT JOIN pages ON pages.url = changes.url AND kept LEFT JOIN contents ON contents.id = content
            WHERE number > ? ORDER BY number LIMIT ?""",
            (after, limit),
        )
        for number, url, packed in rows.fetchall():
            document = None if packed is None else PackedDocument(*self._unpacked(packed, _AS_DOCUMENT, url))
            yield number, url, document


def _read(decode: Callable[[bytes], Decoded], stored: bytes, url: str) -> Decoded:
    try:
        return decode(stored)
    except (zstandard.ZstdError, msgspec.DecodeError) as error:
        raise sqlite3.DatabaseError(f"the stored copy of {url} is damaged") from error


def _limit_note(item: PageItem) -> str:
    return f"{item.links_left_out} links past the limit were left out" if item.links_left_out else ""
