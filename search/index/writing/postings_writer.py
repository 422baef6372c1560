"""Writes postings in two passes: measure each term, then fill the space that was allocated for it."""

from typing import Final, NamedTuple, SupportsIndex

import numpy as np

from search.index.arrayfile import Array, offsets_from
from search.index.postings import LARGE, STRIDE, WIDE, Postings, count_at, positioned_postings
from search.index.term_table import build_term_table
from search.index.writing.term_sort import Dictionary
from search.jit import Buffer, Kernel, routine

# Each term has a cursor of four numbers. The first pass counts up POSTING and OFFSET from zero;
# in the second they are the term's latest posting, and where its next gap goes.
POSTING: Final = 2
OFFSET: Final = 3
CURSOR: Final = 4


class Overflow(NamedTuple):
    """The amounts by which counts exceed LARGE and gaps exceed WIDE, as (place, excess) columns to sum."""

    large: Buffer
    wide: Buffer

    @classmethod
    def with_room(cls, large: SupportsIndex, wide: SupportsIndex) -> "Overflow":
        return cls(np.empty((2, large), "i"), np.empty((2, wide), "i"))

    def trimmed(self, large: int, wide: int) -> "Overflow":
        return Overflow(self.large[:, :large].copy(), self.wide[:, :wide].copy())


@routine
def note(table: Buffer, filled: int, place: int, excess: int) -> int:
    table[0, filled], table[1, filled] = place, excess
    return filled + 1


class PostingsWriter:
    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self.cursors = np.zeros(dictionary.terms.size * CURSOR, "i")

    def allocate(self, lengths: Array) -> Postings:
        """End the first pass, and allocate postings of the measured size. Unused terms are dropped."""
        cursors = self.cursors.reshape(-1, CURSOR)
        posting_starts = offsets_from(cursors[:, POSTING])
        position_starts = offsets_from(cursors[:, OFFSET])
        kept = np.flatnonzero(cursors[:, POSTING])
        cursors[:, :POSTING] = 0  # the caller's two numbers
        cursors[:, POSTING] = posting_starts[:-1] - 1
        cursors[:, OFFSET] = position_starts[:-1]
        terms = self._dictionary.terms
        if len(kept) < terms.size:
            terms = terms.only(kept)
        return Postings.empty(0)._replace(
            field_starts=np.searchsorted(kept, self._dictionary.field_starts).astype("i"),
            term_starts=terms.starts,
            term_text=terms.text,
            posting_starts=np.append(posting_starts[kept], posting_starts[-1]),
            pages=np.empty(posting_starts[-1], "H"),
            counts=np.zeros(posting_starts[-1], "B"),
            gaps=np.empty(position_starts[-1], "H"),
            lengths=lengths,
        )

    @staticmethod
    def finish(postings: Postings, overflows: list[Overflow]) -> Postings:
        """End the second pass, and add the tables that depend on it. The cursors may be freed first."""
        large_postings, large_counts = _totals([overflow.large for overflow in overflows])
        wide_places, wide_gaps = _totals([overflow.wide for overflow in overflows])
        positioned = positioned_postings(postings)
        postings = postings._replace(
            term_table=build_term_table(postings.term_text, postings.term_starts),
            large_postings=large_postings,
            large_counts=large_counts + LARGE,
            position_starts=np.empty(-(-positioned // STRIDE) + 1, "i"),
            wide_places=wide_places,
            wide_gaps=wide_gaps + WIDE,
        )
        _find_position_starts(postings, positioned)
        return postings


def _totals(columns: list[Array]) -> tuple[Array, Array]:
    places, excesses = np.hstack(columns)
    distinct, groups = np.unique(places, return_inverse=True)
    return distinct, np.bincount(groups, excesses).astype("i")


@Kernel
def _find_position_starts(postings: Postings, positioned: int) -> None:
    place = 0
    for posting in range(positioned):
        if posting % STRIDE == 0:
            postings.position_starts[posting // STRIDE] = place
        place += count_at(postings, posting)
    postings.position_starts[-1] = place
