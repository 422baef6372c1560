"""What frontier/views/ reads and writes to tell views of a page from pages."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from tse_spider.store.blobs import DamagedBlobError
from tse_spider.store.database import Database
from tse_spider.store.links import INTACT
from tse_spider.store.pages import Pages
from tse_spider.store.records import decode_response


class Views:
    def __init__(self, db: Database, pages: Pages) -> None:
        self._db = db
        self._pages = pages

    def in_state(self, pass_id: int, state: int) -> Iterator[tuple[int, int]]:
        """The ids of the site and the URL of each such visit."""
        return self._db.execute("SELECT site, url FROM visits WHERE pass = ? AND state = ?", (pass_id, state))

    def visits(self, pass_id: int, site: int) -> Iterator[tuple[Any, ...]]:
        """The state of each of a site's visits, followed by the fields of a Visit."""
        return self._db.execute(
            """SELECT state, urls.id, urls.url, visits.seed, visits.depth, role, redirects, streak, tries
            FROM sites CROSS JOIN urls ON urls.url BETWEEN origin || '/' AND origin || '0'
            CROSS JOIN visits ON visits.pass = ?1 AND visits.url = urls.id AND site = sites.id
            WHERE sites.id = ?2""",
            (pass_id, site),
        )

    def links(self, source: int) -> tuple[Sequence[int], Sequence[int], bytes]:
        """The ids of a page's targets and link texts, and each link's flags."""
        query = f"SELECT targets, texts, flags FROM links WHERE source = ? AND {INTACT}"
        targets, texts, flags = self._db.execute(query, (source,)).fetchone() or (b"", b"", b"")
        return array("I", targets), array("I", texts), flags

    def link_text(self, text_id: int) -> str:
        return str(self._db.value("SELECT text FROM texts WHERE id = ?", text_id) or "")

    def headers(self, url_id: int) -> dict[str, str]:
        """The headers of a stored page, with names in lower case."""
        content = self._db.value("SELECT content FROM pages WHERE url = ?", url_id)
        try:
            headers = decode_response(self._pages.contents.read(content)).headers if content else []
            return {name.lower(): value for name, value in headers}
        except DamagedBlobError:
            return {}

    def status(self, url_id: int) -> str:
        return str(self._db.value("SELECT status FROM urls WHERE id = ?", url_id))

    def referrer(self, url_id: int) -> int | None:
        return self._db.value("SELECT referrer FROM urls WHERE id = ?", url_id)

    def holds_page(self, url_id: int) -> bool:
        """Whether a page is stored under the URL, or was until its server withdrew it."""
        query = "SELECT withdrawn OR EXISTS (SELECT 1 FROM pages WHERE pages.url = id) FROM urls WHERE id = ?"
        return bool(self._db.value(query, url_id))

    def pages_found_through(self, source: int) -> list[int]:
        """The canonical pages whose shortest path ends with a link or a redirect from this URL."""
        query = """SELECT urls.id FROM urls JOIN pages ON pages.url = urls.id AND is_canonical
            WHERE referrer = ?1
            AND urls.id IN (SELECT value FROM json_each(?2) UNION SELECT target FROM urls WHERE id = ?1)"""
        return [url_id for (url_id,) in self._db.execute(query, (source, str(list(self.links(source)[0]))))]

    def mark(self, url_ids: list[int], evidence: str) -> None:
        update = "UPDATE urls SET status = 'view', detail = ?, target = NULL WHERE id = ?"
        self._db.executemany(update, ((evidence, url_id) for url_id in url_ids))

    def remove(self, pass_id: int, samples: list[tuple[int, bool, str]]) -> None:
        """Remove pages and keep their links. A content stays if a URL that is not given holds it too.

        Each sample is a URL's id, whether an earlier pass had stored it, and the evidence against its kind.
        """
        by_content = defaultdict(list)
        for sample in samples:
            if (meta := self._pages.page_meta(sample[0])) and not meta.imported:
                by_content[meta.content].append(sample)
        for content, holders in by_content.items():
            if len(holders) == self._db.value("SELECT count(*) FROM pages WHERE content = ?", content):
                for url_id, _, evidence in holders:
                    self._pages.remove(url_id)
                    self.mark([url_id], evidence)
                is_old = any(was_stored for _, was_stored, _ in holders)
                count = "removed = removed + 1" if is_old else "added = max(added - 1, 0)"
                self._db.execute(f"UPDATE passes SET {count} WHERE id = ?", (pass_id,))

    def stopped_kinds(self) -> Iterator[tuple[str, int, str]]:
        """The evidence against each kind, the number of its URLs that are left out, and one of them."""
        return self._db.execute(
            "SELECT detail, count(*), min(url) FROM urls WHERE status = 'view' GROUP BY 1 ORDER BY 2 DESC, 1"
        )
