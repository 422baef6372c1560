"""Lays out postings in two passes: measure each term, then fill in what was set aside for it."""

from typing import Final

import numpy as np

from search.index.arrayfile import Array, offsets_from
from search.index.postings import (
    POSITIONS_PADDING,
    STRIDE,
    Postings,
    count_at,
    positioned_postings,
    skip_positions,
)
from search.index.writing.dictionary import Dictionary
from search.jit import Buffer, Kernel

# Each term has a cursor of four numbers. The first pass counts up POSTING and OFFSET from zero;
# in the second they are the term's latest posting, and where its next position goes.
PLACE: Final = 0  # of the latest occurrence, counting words through the whole segment from one
COUNT: Final = 1  # in the latest page
POSTING: Final = 2
OFFSET: Final = 3
CURSOR: Final = 4


class Layout:
    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self.cursors = np.zeros(dictionary.terms.size * CURSOR, "i")

    def set_aside(self, lengths: Array) -> Postings:
        """End the first pass: empty postings of the measured size. Terms without a posting are left out."""
        cursors = self.cursors.reshape(-1, CURSOR)
        posting_starts = offsets_from(cursors[:, POSTING])
        position_starts = offsets_from(cursors[:, OFFSET])
        kept = np.flatnonzero(cursors[:, POSTING])
        cursors[:, PLACE] = 0
        cursors[:, POSTING] = posting_starts[:-1] - 1
        cursors[:, OFFSET] = position_starts[:-1]
        terms = self._dictionary.terms
        if len(kept) < terms.size:
            terms = terms.only(kept)
        nothing = np.zeros(0, "i")
        return Postings(
            field_starts=np.searchsorted(kept, self._dictionary.field_starts).astype("i"),
            term_starts=terms.starts,
            term_text=terms.text,
            posting_starts=np.append(posting_starts[kept], posting_starts[-1]),
            pages=np.empty(posting_starts[-1], "H"),
            counts=np.zeros(posting_starts[-1], "B"),
            large_postings=nothing,
            large_counts=nothing,
            position_starts=nothing,
            positions=np.zeros(position_starts[-1] + POSITIONS_PADDING, "B"),
            lengths=lengths,
        )


def finished(postings: Postings, large: list[Array]) -> Postings:
    """End the second pass, adding the tables that depend on it. `large` has (posting, count) columns."""
    large_postings, large_counts = np.hstack(large)
    order = np.argsort(large_postings)
    positioned = positioned_postings(postings)
    postings = postings._replace(
        large_postings=large_postings[order],
        large_counts=large_counts[order],
        position_starts=np.empty(-(-positioned // STRIDE) + 1, "i"),
    )
    _find_position_starts(postings, positioned, postings.position_starts)
    return postings


@Kernel
def _find_position_starts(postings: Postings, positioned: int, position_starts: Buffer) -> None:
    position_starts[0] = at = 0
    for stride in range(len(position_starts) - 1):
        count = 0
        for posting in range(stride * STRIDE, min(stride * STRIDE + STRIDE, positioned)):
            count += count_at(postings, posting)
        position_starts[stride + 1] = at = skip_positions(postings.positions, at, count)
