"""The graph of links between canonical pages, which are numbered from 0, site by site.

The public pages are one partition, and each private site is another. No link leads out of its partition.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice

import numpy as np

from search.index.arrayfile import Array, offsets_from
from search.index.locations import page_keys
from search.jit import Buffer, Kernel
from tse_spider.indexing.link_analysis.spool import Spool
from tse_spider.store import Store
from tse_spider.store.link_graph import (
    LinkRow,
    count_links,
    last_url_id,
    read_aliases,
    read_hosts,
    read_ids,
    read_links,
    read_page_ids,
    read_pages,
    read_targets,
)
from tse_spider.store.links import IMPLIED, NAVIGATION, NOFOLLOW

LINK = np.dtype([(name, "u4") for name in ("source", "target", "text", "navigation")], align=True)
LINKS_PER_PART = 1_000_000
_PAGES_PER_READ = 2000
_IDS_PER_SCAN = 20_000
_MAX_REDIRECT_DOUBLINGS = 6


class Graph:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_url = last_url_id(store)
        pages = np.hstack([np.zeros((4, 0), "q"), *self._read_pages()])
        self._url_ids, self.keys, self.sites, self.partitions = pages.take(np.lexsort(pages[2:]), axis=1)
        self._page_of = self._pages_by_url_id()  # -1 where a URL leads to no page
        self._page_as_target = self._page_of

    def _read_pages(self) -> Iterator[Array]:
        """Rows of URL ids, keys, sites and partitions. A host's http and https spellings are one site."""
        numbers: dict[tuple[str, str], int] = {}
        partitions = {"": 0}
        cursor = read_pages(self._store)
        while rows := cursor.fetchmany(_PAGES_PER_READ):
            url_ids, urls, private = zip(*rows, strict=True)
            sites = [numbers.setdefault((url.split("/", 3)[2], name), len(numbers)) for _, url, name in rows]
            parts = [partitions.setdefault(name, len(partitions)) for name in private]
            yield np.array((url_ids, page_keys(urls), sites, parts))

    def _pages_by_url_id(self) -> Array:
        """Each URL id's page number. A duplicate or a redirect maps to the page that it leads to."""
        size = self._last_url + 1
        aliases: Array = np.fromiter(read_aliases(self._store), np.dtype((np.int32, 2)))
        leads_to = np.arange(size, dtype=np.int32)
        leads_to[aliases[:, 0]] = aliases[:, 1]
        for _ in range(_MAX_REDIRECT_DOUBLINGS):
            leads_to = leads_to[leads_to]
        page_of = np.full(size, -1, np.int32)
        page_of[self._url_ids] = np.arange(len(self._url_ids))
        return page_of[leads_to]

    def parts(self) -> Iterator[Array]:
        """Part `p` of `n` holds every link whose target is `p` modulo `n`, by target and then by source."""
        link_count, rows = self._select_links()
        count = 1 + link_count // LINKS_PER_PART
        with ExitStack() as resources:
            spools = [resources.enter_context(Spool(LINK, self._store.data)) for _ in range(count)]
            while some := list(islice(rows, _PAGES_PER_READ)):
                batch = self._links_that_count(*zip(*some, strict=True))
                links, ends = _sorted_by(batch["target"] % count, batch)
                for spool, share in zip(spools, np.split(links, ends), strict=False):
                    spool.append(share)
            for spool in spools:
                links = spool.mapped()
                links = links.take(np.argsort(links["source"], kind="stable"))  # they come in long runs
                yield _sorted_by(links["target"] // count, links)[0]

    def _select_links(self) -> tuple[int, Iterator[LinkRow]]:
        """At most how many links count, and the rows that hold them."""
        return count_links(self._store), read_links(self._store)

    def _links_that_count(
        self, sources: Sequence[int], targets: Sequence[bytes], texts: Sequence[bytes], flags: Sequence[bytes]
    ) -> Array:
        flag_bits = np.frombuffer(b"".join(flags), np.uint8)
        source = self._page_of.take(sources).repeat(list(map(len, flags)))
        target = self._page_as_target.take(np.frombuffer(b"".join(targets), "<u4"))
        links = np.empty(len(source), LINK)
        links["source"], links["target"] = source, target
        links["text"], links["navigation"] = np.frombuffer(b"".join(texts), "<u4"), flag_bits & NAVIGATION
        counts = (target >= 0) & (target != source) & (flag_bits & (NOFOLLOW | IMPLIED) == 0)
        if self.partitions[-1]:
            counts &= self.partitions[source] == self.partitions[target]
        return links.compress(counts)


class InboundGraph(Graph):
    """Only the links to some URLs, in a store without private sites. No other page has its key."""

    def __init__(self, store: Store, urls: Sequence[str]) -> None:
        self._urls = dict(read_ids(store, urls))
        super().__init__(store)
        self._page_as_target = np.where(np.append(self.keys, 0)[self._page_of] != 0, self._page_of, -1)

    def _read_pages(self) -> Iterator[Array]:
        keys, sites = np.zeros((2, self._last_url + 1), "q")
        keys[list(self._urls)] = page_keys(self._urls.values())
        numbers: dict[str, int] = {}
        for host, url_ids in read_hosts(self._store):
            sites[url_ids] = numbers.setdefault(host, len(numbers))
        pages = np.array(read_page_ids(self._store), "q")
        yield np.array((pages, keys[pages], sites[pages], np.zeros_like(pages)))

    def _select_links(self) -> tuple[int, Iterator[LinkRow]]:
        is_target, sources = self._page_as_target >= 0, []
        for first in range(0, self._last_url + 1, _IDS_PER_SCAN):
            ids, counts, targets = read_targets(self._store, range(first, first + _IDS_PER_SCAN))
            found = is_target.take(np.frombuffer(targets, "<u4"), mode="clip")
            sources.append(np.repeat(np.array(ids, "I"), counts)[found])
        linking = np.concatenate(sources)
        return len(linking), read_links(self._store, linking[np.diff(linking, prepend=-1) != 0].tolist())


def _sorted_by(keys: Array, links: Array) -> tuple[Array, Array]:
    """A stable counting sort. Also returns where the links of each key end."""
    places, result = offsets_from(np.bincount(keys))[:-1], np.empty_like(links)
    _place(keys, links, places, result)
    return result, places


@Kernel
def _place(keys: Buffer, links: Buffer, places: Buffer, result: Buffer) -> None:
    for i, key in enumerate(keys):
        result[places[key]] = links[i]
        places[key] += 1
