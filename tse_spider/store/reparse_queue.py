"""The stored pages that wait to be extracted again from their bytes."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from tse_spider.items import PageItem
from tse_spider.store.database import Database
from tse_spider.store.pages import Pages, StoredPage

# Each content's canonical URL comes first, and its duplicates follow.
_ADD = """
    INSERT OR IGNORE INTO reparse_queue (url, is_duplicate)
    SELECT pages.url, NOT is_canonical FROM pages CROSS JOIN urls ON urls.id = pages.url
    WHERE {} ORDER BY content, NOT is_canonical
"""


class QueuedPage(NamedTuple):
    position: int
    id: int  # of its URL
    is_duplicate: bool  # so the stored bytes are those of another URL
    pass_id: int | None  # the latest pass of its seed, if it has one


class ReparseQueue:
    """Call the methods inside a transaction of the store."""

    def __init__(self, db: Database, pages: Pages) -> None:
        self._db = db
        self._pages = pages

    def add_all(self) -> None:
        self._db.execute(_ADD.format("1"))

    def add_pages_of(self, seeds: list[str]) -> None:
        if seeds:
            of_seeds = "seed IN (SELECT id FROM seeds WHERE url IN (SELECT value FROM json_each(?)))"
            self._db.execute(_ADD.format(of_seeds), (json.dumps(seeds),))

    def __iter__(self) -> Iterator[QueuedPage]:
        """The queue may change between two steps."""
        query = """
            SELECT queue.rowid, queue.url, is_duplicate, pass FROM reparse_queue AS queue
            LEFT JOIN urls ON urls.id = queue.url LEFT JOIN seeds ON seeds.id = seed
            WHERE queue.rowid > ? ORDER BY queue.rowid LIMIT 1"""
        position = 0
        while row := self._db.execute(query, (position,)).fetchone():
            position = row[0]
            yield QueuedPage(*row)

    def take_out(self, url_id: int) -> None:
        self._db.execute("DELETE FROM reparse_queue WHERE url = ?", (url_id,))

    def update(self, queued: QueuedPage, page: StoredPage, item: PageItem) -> None:
        """Replace the page's item. What its latest fetch recorded, such as its validators, is kept."""
        url_id, pages = queued.id, self._pages
        self.take_out(url_id)
        old_content, banned, *validators, status, detail, target = self._db.execute(
            """SELECT content, banned, etag, last_modified, status, detail, target
            FROM pages JOIN urls ON urls.id = pages.url WHERE pages.url = ?""",
            (url_id,),
        ).fetchone()
        content = pages.content_with(pages.fingerprint_of(item))
        if not queued.is_duplicate or content is None:
            pages.save(item, page.raw)
            restore = (
                "UPDATE pages SET banned = ?, etag = ?, last_modified = ? WHERE url = ? RETURNING content"
            )
            (content,) = self._db.execute(restore, (banned, *validators, url_id)).fetchall()[0]
            pages.choose_canonical(content)
            if status != "stored":
                restore = "UPDATE urls SET status = ?, detail = ?, target = ? WHERE id = ?"
                self._db.execute(restore, (status, detail, target, url_id))
        elif content != old_content:
            pages.make_duplicate(url_id, content)  # it keeps its own links
        if queued.is_duplicate and content != old_content:
            pages.clear_validators(url_id)  # only its own bytes can tell whether it is still a duplicate
