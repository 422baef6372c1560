"""Searches the vectors of a shard's live pages."""

from collections.abc import Sequence

import numpy as np

from search.embedding import static_model
from search.executor.shard import Candidate, QueryVector
from search.executor.top_docs import PAGE_BITS, PAGE_MASK
from search.index.arrayfile import Array, offsets_from
from search.index.vectors import Vectors
from search.shards.segment_reader import SegmentReader

_NOWHERE = -1
_FAR = np.iinfo("H").max
_ROW_BITS = 32


class VectorReader:
    """One model's vectors. A page's ordinal is its place among the pages of all segments."""

    def __init__(self, segments: Sequence[SegmentReader], files: Sequence[Vectors]) -> None:
        """Rows are matched with pages by their digests, so a file may have any pages, in any order."""
        self._starts = offsets_from([reader.segment.page_count for reader in segments], "q")
        self._keys = np.concatenate([np.zeros(0, "q"), *(reader.segment.columns.keys for reader in segments)])
        self._places = np.full(len(self._keys), _NOWHERE)  # ordinal -> a file's number, and then a row
        self._files: list[tuple[Vectors, Array, Array]] = []  # also each row's ordinal, and the unused rows
        for vectors in files:
            ordinals = self._ordinals(segments, vectors)
            is_used = (ordinals != _NOWHERE) & (np.diff(vectors.chunk_starts) > 0)
            is_used &= self._places[ordinals] == _NOWHERE  # a killed merge leaves a page in two files
            self._places[ordinals[is_used]] = len(self._files) << _ROW_BITS | np.flatnonzero(is_used)
            self._files.append((vectors, ordinals, np.flatnonzero(~is_used)))

    def _ordinals(self, segments: Sequence[SegmentReader], vectors: Vectors) -> Array:
        """The ordinal of each row's page, if it is live."""
        ordinals = np.full(len(vectors.digests), _NOWHERE)
        for reader, start in zip(segments, self._starts, strict=False):
            pages = np.flatnonzero(reader.live)
            if vectors is reader.segment.vectors:
                ordinals[pages] = start + pages
            elif vectors.model != static_model.NAME:
                rows = vectors.rows_with(reader.segment.vectors.digests[pages])
                ordinals[rows[rows >= 0]] = start + pages[rows >= 0]
        return ordinals

    def nearest(self, query: Array, count: int, masks: Sequence[Array] | None) -> list[Candidate]:
        """See `Shard.nearest`. `masks` marks the allowed pages of each segment."""
        excluded = ~np.concatenate(masks) if masks else None
        found_distances, found_ordinals, limit = [np.zeros(0, "H")], [np.zeros(0, "q")], _FAR - 1
        for vectors, ordinals, unused in self._files:
            distances = vectors.distances(query)
            distances[unused] = _FAR
            if excluded is not None:
                distances[excluded[ordinals]] = _FAR
            if limit == _FAR - 1 and len(distances) > count:
                limit = min(limit, int(np.partition(distances, count - 1)[count - 1]))
            rows = np.flatnonzero(distances <= limit)
            found_distances.append(distances[rows])
            found_ordinals.append(ordinals[rows])
        scores, ordinals = -np.concatenate(found_distances).astype("f"), np.concatenate(found_ordinals)
        best = np.lexsort((self._keys[ordinals], scores))[: -count - 1 : -1]
        scores, ordinals = scores[best], ordinals[best]
        segments = np.searchsorted(self._starts, ordinals, "right") - 1
        addresses = segments << PAGE_BITS | ordinals - self._starts[segments]
        return [*zip(scores.tolist(), self._keys[ordinals].tolist(), addresses.tolist(), strict=True)]

    def compare(self, query: Array, addresses: Sequence[int]) -> Array:
        """See `Shard.compare`."""
        compared, wanted = np.zeros((len(addresses), 1 + len(query)), "f"), np.array(addresses)
        places = self._places[self._starts[wanted >> PAGE_BITS] + (wanted & PAGE_MASK)]
        for number in set((places >> _ROW_BITS).tolist()) - {_NOWHERE}:
            vectors, here = self._files[number][0], np.flatnonzero(places >> _ROW_BITS == number)
            compared[here, 0], compared[here, 1:] = vectors.compare(
                query, places[here] - (number << _ROW_BITS)
            )
        return compared


class VectorReaders:
    """Opens each model's reader when a query first needs it."""

    def __init__(self, segments: Sequence[SegmentReader], model_vectors: Sequence[Vectors]) -> None:
        self._segments = segments
        self._files = [*(reader.segment.vectors for reader in segments), *model_vectors] if segments else []
        self._readers: dict[str, VectorReader] = {}
        self.models = tuple(dict.fromkeys([static_model.NAME, *(vectors.model for vectors in self._files)]))

    def of(self, query: QueryVector) -> VectorReader:
        if query.model not in self._readers:
            shape = query.model, len(query.vector)
            files = [vectors for vectors in self._files if (vectors.model, vectors.dimensions) == shape]
            self._readers[query.model] = VectorReader(self._segments, files)
        return self._readers[query.model]
