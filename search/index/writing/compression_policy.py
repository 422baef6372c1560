"""Chooses the arrays that are compressed on disk, and so must be expanded into memory by each reader."""

from collections.abc import Collection, Iterable

from search.index.columns import Columns
from search.index.commit import SegmentCommit
from search.index.postings import Postings

SMALL_INDEX_BYTES = 120 << 20  # of postings
_SPARSE = ("numbers", "lengths", "breaks")  # few bytes for each page, most of them zero or the same


def arrays_to_compress(segments: Iterable[SegmentCommit], *added: Postings) -> Collection[str]:
    """For the new files of an index that will hold these segments, and segments with the `added` postings.

    Only a small index has all its arrays compressed, so the cost of expanding them does not grow with it.
    """
    everything = [*added, *(committed.segment.postings for committed in segments)]
    if sum(array.nbytes for postings in everything for array in postings) < SMALL_INDEX_BYTES:
        return {*Postings._fields, *Columns._fields, "pageranks"}
    return _SPARSE
