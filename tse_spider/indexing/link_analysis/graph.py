"""The graph of links between canonical pages, which are numbered from 0, site by site.

The public pages are one partition, and each private site is another. No link leads out of its partition.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import numpy as np

from search.index.arrayfile import Array, offsets_from
from search.index.locations import page_keys
from search.jit import Buffer, Kernel
from tse_spider.indexing.link_analysis.spool import Spool
from tse_spider.store import Store
from tse_spider.store.link_graph import graph_size, read_aliases, read_links, read_pages
from tse_spider.store.links import IMPLIED, NAVIGATION, NOFOLLOW

LINK = np.dtype([(name, "u4") for name in ("source", "target", "text", "navigation")], align=True)
LINKS_PER_PART = 1_000_000
_PAGES_PER_READ = 2000
_MAX_REDIRECT_DOUBLINGS = 6


class Graph:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_url, self._link_count = graph_size(store)
        pages = np.hstack([np.zeros((4, 0), "q"), *self._read_pages()])
        self._url_ids, self.keys, self.sites, self.partitions = pages.take(np.lexsort(pages[2:]), axis=1)
        self._page_of = self._pages_by_url_id()  # -1 where a URL leads to no page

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
        count = 1 + self._link_count // LINKS_PER_PART
        with ExitStack() as resources:
            spools = [resources.enter_context(Spool(LINK, self._store.data)) for _ in range(count)]
            for batch in self._read_links():
                links, ends = _sorted_by(batch["target"] % count, batch)
                for spool, share in zip(spools, np.split(links, ends), strict=False):
                    spool.append(share)
            for spool in spools:
                links = spool.mapped()
                links = links.take(np.argsort(links["source"], kind="stable"))  # they come in long runs
                yield _sorted_by(links["target"] // count, links)[0]

    def _read_links(self) -> Iterator[Array]:
        cursor = read_links(self._store)
        while rows := cursor.fetchmany(_PAGES_PER_READ):
            yield self._links_that_count(*zip(*rows, strict=True))

    def _links_that_count(
        self, sources: Sequence[int], targets: Sequence[bytes], texts: Sequence[bytes], flags: Sequence[bytes]
    ) -> Array:
        flag_bits = np.frombuffer(b"".join(flags), np.uint8)
        source = self._page_of.take(sources).repeat(list(map(len, flags)))
        target = self._page_of.take(np.frombuffer(b"".join(targets), "<u4"))
        links = np.empty(len(source), LINK)
        links["source"], links["target"] = source, target
        links["text"], links["navigation"] = np.frombuffer(b"".join(texts), "<u4"), flag_bits & NAVIGATION
        counts = (target >= 0) & (target != source) & (flag_bits & (NOFOLLOW | IMPLIED) == 0)
        if self.partitions[-1]:
            counts &= self.partitions[source] == self.partitions[target]
        return links.compress(counts)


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
