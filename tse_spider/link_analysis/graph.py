"""The links between kept pages, which are numbered from 0, site by site."""

from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from tse_spider.frontier.scope import authority
from tse_spider.link_analysis.spool import Records, Spool
from tse_spider.store import Store
from tse_spider.store.links import IMPLIED, NAVIGATION, NOFOLLOW

LINK = np.dtype([("source", "i4"), ("target", "i4"), ("text", "u4"), ("navigation", "?")])
LINKS_PER_PART = 1_500_000
_PAGES_PER_READ = 1000
_MAX_REDIRECT_DOUBLINGS = 6


class Graph:
    def __init__(self, store: Store) -> None:
        self._store = store
        site_numbers: dict[str, int] = {}
        rows = store.db.execute("SELECT id, urls.url FROM pages JOIN urls ON id = pages.url WHERE kept")
        pages = _pairs(
            (url_id, site_numbers.setdefault(authority(url), len(site_numbers))) for url_id, url in rows
        )
        pages = pages[np.argsort(pages[:, 1], kind="stable")]
        self._url_ids = pages[:, 0]
        self.sites = pages[:, 1]  # of each page
        self.page_of = self._pages_by_url_id()  # -1 where a URL leads to no page

    def _pages_by_url_id(self) -> NDArray[np.int32]:
        """A duplicate or a redirect stands for the page that it leads to."""
        db = self._store.db
        size = db.execute("SELECT coalesce(max(id), 0) + 1 FROM urls").fetchone()[0]
        aliases = _pairs(
            db.execute(
                """SELECT id, target FROM urls WHERE target IS NOT NULL AND id NOT IN (SELECT url FROM pages)
                UNION ALL SELECT copy.url, twin.url FROM pages AS copy JOIN pages AS twin USING (content)
                WHERE NOT copy.kept AND twin.kept"""
            )
        )
        leads_to = np.arange(size, dtype=np.int32)
        leads_to[aliases[:, 0]] = aliases[:, 1]
        for _ in range(_MAX_REDIRECT_DOUBLINGS):
            leads_to = leads_to[leads_to]
        page_of = np.full(size, -1, np.int32)
        page_of[self._url_ids] = np.arange(len(self._url_ids))
        return page_of[leads_to]

    def parts(self) -> Iterator[Records]:
        """Part `p` of `n` holds every link whose target is `p` modulo `n`, in the order of their sources."""
        total = self._store.db.execute("SELECT total(length(flags)) FROM links").fetchone()[0]
        count = 1 + int(total) // LINKS_PER_PART
        with ExitStack() as resources:
            spools = [resources.enter_context(Spool(LINK, self._store.data)) for _ in range(count)]
            for first in range(0, len(self._url_ids), _PAGES_PER_READ):
                links = self._links_from(first)
                part = (links["target"] % count).astype(np.uint16)
                ends = np.bincount(part, minlength=count).cumsum()
                shares = np.split(links[np.argsort(part, kind="stable")], ends[:-1])
                for spool, share in zip(spools, shares, strict=True):
                    spool.append(share)
            for spool in spools:
                yield spool.whole()

    def _links_from(self, first: int) -> Records:
        query = "SELECT targets, texts, flags FROM links WHERE source = ?"
        url_ids = self._url_ids[first : first + _PAGES_PER_READ].tolist()
        rows = [self._store.db.execute(query, (url_id,)).fetchone() or (b"", b"", b"") for url_id in url_ids]
        targets, texts, flags = (b"".join(column) for column in zip(*rows, strict=True))
        flag_bits = np.frombuffer(flags, np.uint8)
        links = np.empty(len(flags), LINK)
        links["source"] = np.repeat(np.arange(first, first + len(rows)), [len(row[2]) for row in rows])
        links["target"] = self.page_of[np.frombuffer(targets, "<u4")]
        links["text"] = np.frombuffer(texts, "<u4")
        links["navigation"] = flag_bits & NAVIGATION
        counts = (
            (links["target"] >= 0)
            & (links["target"] != links["source"])
            & (flag_bits & (NOFOLLOW | IMPLIED) == 0)
        )
        return links.compress(counts)


def _pairs(rows: Iterator[tuple[int, int]]) -> NDArray[np.int32]:
    return np.fromiter(rows, np.dtype((np.int32, 2)))
