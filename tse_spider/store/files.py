"""The statements of a pass over a folder, which handle its files in bulk."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from tse_spider.protocols.file_urls import FILE_ORIGIN
from tse_spider.store import Store


class KnownUrl(NamedTuple):
    id: int
    status: str
    detail: str
    seed: int | None
    depth: int | None
    target: int | None
    version: str  # of its file, when that was last read
    is_page: bool


class Sighting(NamedTuple):
    """What a walk found at a URL."""

    before: KnownUrl
    depth: int
    state: int
    status: str
    detail: str


class Files:
    def __init__(self, store: Store, pass_id: int, seed: int, seed_url: str) -> None:
        self._db = store.db
        self._pass = pass_id
        self._seed = seed
        self._seed_url_id = store.urls.ids[seed_url]
        self._site = store.sites.ids[FILE_ORIGIN]
        self.has_sightings = False

    def known(self, urls: list[str]) -> dict[str, KnownUrl]:
        rows = self._db.execute(
            """SELECT urls.url, urls.id, status, detail, seed, depth, target, ifnull(version, ''),
                EXISTS (SELECT 1 FROM pages WHERE pages.url = urls.id)
            FROM json_each(?) CROSS JOIN urls ON urls.url = value LEFT JOIN files ON files.url = urls.id""",
            (json.dumps(urls),),
        )
        return {row[0]: KnownUrl._make(row[1:]) for row in rows}

    def add(self, sightings: Sequence[Sighting]) -> None:
        """Record the visits, and whatever is new about their URLs."""
        self._db.executemany(
            f"""INSERT OR REPLACE INTO visits
            (pass, url, site, state, priority, seed, depth, role, redirects, streak)
            VALUES ({self._pass}, ?1, {self._site}, ?2, ?3, {self._seed}, ?3, 0, 0, 0)""",
            ((each.before.id, each.state, each.depth) for each in sightings),
        )
        self._db.executemany(
            "UPDATE urls SET status = ?, detail = ?, target = NULL WHERE id = ?",
            (
                (status, detail, before.id)
                for before, _, _, status, detail in sightings
                if (status, detail) != (before.status, before.detail)
            ),
        )
        self._db.executemany(
            f"UPDATE urls SET seed = {self._seed}, depth = ?, referrer = {self._seed_url_id} WHERE id = ?",
            (
                (depth, before.id)
                for before, depth, *_ in sightings
                if before.seed is None or before.depth is None or before.depth > depth
            ),
        )

    def set_version(self, url_id: int, version: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO files VALUES (?, ?)", (url_id, version))

    def visited_id(self, url: str) -> int | None:
        """The URL's id, if the walk found something there."""
        query = """SELECT id FROM urls CROSS JOIN visits ON visits.url = id
            WHERE urls.url = ? AND pass = ? AND status NOT IN ('not-found', 'folder')"""
        return self._db.value(query, url, self._pass)

    def unvisited_under(self, base: str) -> dict[int, str]:
        """The URLs, by id, that start with `base`, hold no page, and belong to no other seed."""
        return dict(
            self._db.execute(
                """SELECT id, url FROM urls WHERE url >= ?1 AND url < ?2 AND ifnull(seed, ?3) = ?3
                AND NOT EXISTS (SELECT 1 FROM visits WHERE pass = ?4 AND visits.url = id)
                AND NOT EXISTS (SELECT 1 FROM pages WHERE pages.url = id)""",
                (base, base.removesuffix("/") + "0", self._seed, self._pass),
            )
        )
