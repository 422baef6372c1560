"""What a pass found on pages that were stored before, and the changes that wait for its end."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from tse_spider.items import PageItem
from tse_spider.store.blobs import Blobs, DamagedBlobError
from tse_spider.store.database import Database
from tse_spider.store.links import Links
from tse_spider.store.pages import Pages, RawResponse

MAX_REDIRECTS = 100

# The host and port of a URL: the http and https spellings of a site are one.
_SITE = (
    "substr(urls.url, instr(urls.url, '//') + 2, instr(substr(urls.url, instr(urls.url, '//') + 2), '/') - 1)"
)
_SOUND = """FROM visits CROSS JOIN urls ON urls.id = visits.url CROSS JOIN pages ON pages.url = visits.url
    WHERE pass = ? AND state = 4 AND status = 'stored'"""  # 4 is State.LINKING


class Revisit(NamedTuple):
    """A stored page that a pass reached, and did not confirm or replace."""

    id: int
    url: str
    site: str
    status: str
    state: int
    seed: int
    depth: int
    content: int
    imported: bool
    is_owned: bool  # by the seed that reached it
    is_last_copy: bool  # no duplicate would keep its content


class Destination(NamedTuple):
    id: int
    url: str
    status: str
    detail: str
    is_login_form: bool


class StagedPage(msgspec.Struct, array_like=True):
    item: PageItem
    raw: RawResponse | None  # None if only its links are wanted


class Refresh:
    def __init__(self, db: Database, links: Links, pages: Pages) -> None:
        self._db = db
        self._links = links
        self._pages = pages
        self._blobs = Blobs()

    def stage(self, pass_id: int, url_id: int, item: PageItem, raw: RawResponse | None) -> None:
        """Keep a new copy beside the stored one. Until the pass ends, the frontier follows the new links."""
        page = self._blobs.pack(msgspec.msgpack.encode(StagedPage(item, raw), enc_hook=str))
        row = (url_id, pass_id, *self._links.targets_in(item), page)
        self._db.execute("INSERT OR REPLACE INTO pending VALUES (?, ?, ?, ?, ?)", row)

    def pending(self, url_id: int) -> StagedPage | None:
        """A URL's pending page. None also if the row is damaged; the stored page then stays."""
        row = self._db.execute("SELECT page FROM pending WHERE url = ?", (url_id,)).fetchone()
        try:
            return msgspec.msgpack.decode(self._blobs.unpack(row[0]), type=StagedPage) if row else None
        except DamagedBlobError:
            return None

    def unconfirmed(self, pass_id: int) -> list[Revisit]:
        """The stored pages that were fetched and not confirmed, or that the options refuse (state 1)."""
        rows = self._db.execute(
            f"""WITH doubted AS (
                SELECT urls.id, urls.url, {_SITE}, status, state, visits.seed, visits.depth, content,
                    imported, urls.seed = visits.seed
                FROM visits CROSS JOIN pages ON pages.url = visits.url CROSS JOIN urls ON urls.id = visits.url
                WHERE pass = ? AND (state = 1 OR state > 2 AND status != 'stored')
            )
            SELECT *, NOT EXISTS (
                SELECT 1 FROM pages
                WHERE content = doubted.content AND pages.url NOT IN (SELECT id FROM doubted)
            ) FROM doubted""",
            (pass_id,),
        )
        return list(map(Revisit._make, rows))

    def sound_pages(self, pass_id: int) -> Iterator[tuple[str, int, int]]:
        """Each site and seed, with the number of distinct contents that the pass fetched or confirmed."""
        query = (
            f"SELECT {_SITE}, visits.seed, count(DISTINCT content) {_SOUND} AND NOT login_wall GROUP BY 1, 2"
        )
        return self._db.execute(query, (pass_id,))

    def sound_urls_with_query(self, pass_id: int) -> Iterator[tuple[int, str]]:
        """The ids and URLs of the confirmed pages that have a query, oldest first."""
        query = f"SELECT urls.id, urls.url {_SOUND} AND instr(urls.url, '?') ORDER BY visits.url"
        return self._db.execute(query, (pass_id,))

    def end_of_redirects(self, url_id: int) -> Destination:
        """Where a URL's redirects end: the URL itself, if it does not redirect."""
        query = """SELECT id, urls.url, status, detail, ifnull(login_wall, 0),
                iif(status IN ('moved', 'redirect'), target, NULL)
            FROM urls LEFT JOIN pages ON pages.url = id WHERE id = ?"""
        for _ in range(MAX_REDIRECTS):
            *end, url_id = self._db.execute(query, (url_id,)).fetchone()
            if url_id is None:
                break
        return Destination(*end)

    def remove(self, url_id: int, *, withdrawn: bool) -> None:
        """Remove a page. Later passes ask for a withdrawn one even if nothing links to it."""
        self._pages.remove(url_id)
        if pending := self.pending(url_id):  # a page that is not stored may still lead to others
            self._links.save_page(pending.item)
        else:
            self._links.remove(url_id)
        self._db.execute("UPDATE urls SET withdrawn = ? WHERE id = ?", (withdrawn, url_id))

    def unvisited(self, pass_id: int, after: int, limit: int) -> list[tuple[int, str, int, int]]:
        """Id, URL, seed and depth of its seeds' stored or withdrawn pages that a pass has not reached."""
        return self._db.execute(
            """SELECT id, url, seed, depth FROM urls
            WHERE id > ?2 AND seed IN (SELECT id FROM seeds WHERE pass = ?1)
                AND (withdrawn OR EXISTS (SELECT 1 FROM pages WHERE pages.url = id AND NOT imported))
                AND NOT EXISTS (SELECT 1 FROM visits WHERE pass = ?1 AND visits.url = id)
            ORDER BY id LIMIT ?3""",
            (pass_id, after, limit),
        ).fetchall()

    def login_failed(self, pass_id: int) -> bool:
        return bool(self._db.value("SELECT login_failed FROM passes WHERE id = ?", pass_id))

    def finish(self, pass_id: int, removed: int, withheld: int, login_failed: bool) -> None:
        self._db.execute(
            "UPDATE passes SET removed = removed + ?, withheld = ?, login_failed = ? WHERE id = ?",
            (removed, withheld, login_failed, pass_id),
        )
        self._db.execute(
            """UPDATE urls SET withdrawn = 0
            WHERE withdrawn AND status IN ('stored', 'not-found', 'noindex', 'excluded')"""
        )
