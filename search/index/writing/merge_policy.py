"""Chooses segments to merge. Each segment costs a query a few microseconds, and each merge copies pages."""

from collections.abc import Sequence

from search.index.commit import SegmentCommit
from search.index.postings import MAX_PAGES

MAX_BYTES = 256 << 20  # of a merged segment's postings, which a merge holds in memory along with their draft
MAX_DELETED_SHARE = 0.25
SMALL_SEGMENTS = 8  # how many may wait for a merge while pages keep coming


def _live_bytes(committed: SegmentCommit) -> float:
    postings = committed.segment.postings
    return sum(array.nbytes for array in postings) * committed.live_count / committed.segment.page_count


def next_merge(segments: Sequence[SegmentCommit], settling: bool) -> list[SegmentCommit]:
    """Segments to merge now, if any.

    The largest in a merge is never much more than the rest together, so a page is copied only a
    logarithmic number of times, and a small refresh leaves large segments alone. `settling` says that
    no more pages are expected soon, so that even two segments are worth merging: the fewer segments
    there are, the more a query gains by one less.
    """
    min_segments, max_ratio = (
        (2, max(8 / max(len(segments) - 1, 1), 1)) if settling else (SMALL_SEGMENTS, 0.5)
    )
    chosen: list[SegmentCommit] = []
    best: list[SegmentCommit] = []
    for committed in sorted(segments, key=lambda committed: committed.live_count):
        others = sum(other.live_count for other in chosen)
        chosen.append(committed)
        if others + committed.live_count > MAX_PAGES or sum(map(_live_bytes, chosen)) > MAX_BYTES:
            break
        if len(chosen) >= min_segments and committed.live_count <= others * max_ratio:
            best = list(chosen)
    stale = [each for each in segments if len(each.deleted) > MAX_DELETED_SHARE * each.segment.page_count]
    return best or stale[:1]
