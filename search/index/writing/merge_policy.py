"""Which segments to merge. Each costs a query a few microseconds, and each merge copies its pages."""

from collections.abc import Sequence

from search.index.commit import SegmentCommit
from search.index.postings import MAX_PAGES

MAX_BYTES = 320 << 20  # of a merged segment's arrays, which a merge holds in memory
MAX_DELETED_SHARE = 0.25
SMALL_SEGMENTS = 8  # how many may wait for a merge while pages keep coming


def _live_bytes(part: SegmentCommit) -> float:
    postings = part.segment.postings
    return sum(array.nbytes for array in postings) * part.live_count / part.segment.page_count


def next_merge(parts: Sequence[SegmentCommit], settling: bool) -> list[SegmentCommit]:
    """Segments to merge now, if any.

    The largest in a merge is never much more than the rest together, so a page is copied only a
    logarithmic number of times, and a small refresh leaves large segments alone. `settling` says that
    no more pages are expected soon, so that even two segments are worth merging.
    """
    chosen: list[SegmentCommit] = []
    best: list[SegmentCommit] = []
    for part in sorted(parts, key=lambda part: part.live_count):
        others = sum(other.live_count for other in chosen)
        chosen.append(part)
        if others + part.live_count > MAX_PAGES or sum(map(_live_bytes, chosen)) > MAX_BYTES:
            break
        if len(chosen) >= (2 if settling else SMALL_SEGMENTS) and part.live_count <= others * (
            8 if settling else 0.5
        ):
            best = list(chosen)
    worn = [part for part in parts if len(part.deleted) > MAX_DELETED_SHARE * part.segment.page_count]
    return best or worn[:1]
