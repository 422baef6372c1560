"""Makes the hits of a shard's candidates, before they get snippets."""

from collections.abc import Sequence

from search.executor.shard import Candidate
from search.executor.top_docs import PAGE_BITS, PAGE_MASK
from search.results import Hit
from search.shards.segment_reader import SegmentReader

_CACHED_PAGES = 10_000

_Listing = tuple[str, str, str, str | None]  # a page's URL, link, title and date


class HitMaker:
    def __init__(self, readers: Sequence[SegmentReader]) -> None:
        self._readers = readers
        self._listings: dict[int, _Listing] = {}  # by address

    def hits_for(self, candidates: Sequence[Candidate]) -> list[Hit]:
        hits, listings, allocate = [], self._listings, object.__new__
        for score, _, address in candidates:
            hit = allocate(Hit)  # faster than its constructor, since the class supplies the defaults
            hit.url, hit.link, hit.title, hit.date = listings.get(address) or self._read(address)
            hit.score = score
            hits.append(hit)
        return hits

    def _read(self, address: int) -> _Listing:
        if len(self._listings) >= _CACHED_PAGES:
            self._listings.clear()
        reader, page = self._readers[address >> PAGE_BITS], address & PAGE_MASK
        url, title = reader.segment.doc_meta(page)
        listing = self._listings[address] = url, url, title, reader.date(page)
        return listing
