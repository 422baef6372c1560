"""Writes postings in two passes: measure each term, then fill the space that was allocated for it."""

from typing import Final, NamedTuple, SupportsIndex

import numpy as np

from search.index.arrayfile import Array, offsets_from
from search.index.fields import EXACT
from search.index.packed import MAX_WIDTH, WIDTH_BITS, pack, room_for_bits, width_of, write_bits, written
from search.index.positions import PLACE_BITS, STRIDE, WIDTHS_BITS
from search.index.postings import LARGE, Postings, count_at, overflow_at
from search.index.term_table import build_term_table
from search.index.writing.term_sort import Dictionary
from search.jit import Buffer, Kernel, routine

# Each term has a cursor of four numbers. The first pass counts up POSTING and OFFSET from zero;
# in the second they are the term's latest posting, and where its next gap goes.
POSTING: Final = 2
OFFSET: Final = 3
CURSOR: Final = 4

WIDE: Final = 0xFFFF  # a draft's gap of this or more is completed by its Overflow


class Draft(NamedTuple):
    """What the second pass fills. A posting's first gap is its first position."""

    pages: Buffer
    counts: Buffer  # up to LARGE
    gaps: Buffer  # up to WIDE

    @classmethod
    def with_room(cls, postings: int, gaps: int) -> "Draft":
        return cls(np.empty(postings, "H"), np.zeros(postings, "B"), np.empty(gaps, "H"))


class Overflow(NamedTuple):
    """The amounts by which counts exceed LARGE and gaps exceed WIDE, as (place, excess) columns to sum."""

    large: Buffer
    wide: Buffer

    @classmethod
    def with_room(cls, large: SupportsIndex, wide: SupportsIndex) -> "Overflow":
        return cls(np.empty((2, large), "i"), np.empty((2, wide), "i"))

    def trimmed(self, large: int, wide: int) -> "Overflow":
        return Overflow(self.large[:, :large].copy(), self.wide[:, :wide].copy())


class _Gaps(NamedTuple):
    narrow: Buffer  # as in Draft
    wide_places: Buffer  # those that reach WIDE, sorted
    wide: Buffer


@routine
def note(table: Buffer, filled: int, place: int, excess: int) -> int:
    table[0, filled], table[1, filled] = place, excess
    return filled + 1


class PostingsWriter:
    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self._posting_starts = np.zeros(1, "i")
        self.cursors = np.zeros(dictionary.terms.size * CURSOR, "i")

    def allocate(self) -> Draft:
        """End the first pass, and allocate a draft of the measured size. Unused terms are dropped."""
        cursors = self.cursors.reshape(-1, CURSOR)
        posting_starts = offsets_from(cursors[:, POSTING])
        gap_starts = offsets_from(cursors[:, OFFSET])
        kept = np.flatnonzero(cursors[:, POSTING])
        cursors[:, :POSTING] = 0  # the caller's two numbers
        cursors[:, POSTING] = posting_starts[:-1] - 1
        cursors[:, OFFSET] = gap_starts[:-1]
        terms, field_starts = self._dictionary
        if len(kept) < terms.size:
            self._dictionary = Dictionary(terms.only(kept), np.searchsorted(kept, field_starts).astype("i"))
        self._posting_starts = np.append(posting_starts[kept], posting_starts[-1])
        return Draft.with_room(posting_starts[-1], gap_starts[-1])

    def finish(self, draft: Draft, overflows: list[Overflow], lengths: Array) -> Postings:
        """End the second pass, and pack the draft. The writer is of no further use."""
        del self.cursors
        terms, field_starts = self._dictionary
        large_postings, large_counts = _totals([overflow.large for overflow in overflows])
        wide_places, wide_gaps = _totals([overflow.wide for overflow in overflows])
        postings = Postings.empty(0)._replace(
            field_starts=field_starts,
            term_starts=pack(terms.starts),
            term_text=terms.text,
            term_table=build_term_table(terms.text, terms.starts),
            posting_starts=pack(self._posting_starts),
            pages=draft.pages,
            counts=draft.counts,
            large_postings=large_postings,
            large_counts=large_counts + LARGE,
            lengths=lengths,
        )
        positioned = int(self._posting_starts[field_starts[EXACT]])
        place_bits = -(-positioned // STRIDE) * PLACE_BITS
        places, positions = room_for_bits(place_bits), room_for_bits(MAX_WIDTH * len(draft.gaps))
        gaps = _Gaps(draft.gaps, wide_places, wide_gaps + WIDE)
        bits = _pack_positions(postings, positioned, gaps, places, positions)
        return postings._replace(
            stride_places=written(places, place_bits), positions=written(positions, bits)
        )


def _totals(columns: list[Array]) -> tuple[Array, Array]:
    places, excesses = np.hstack(columns)
    distinct, groups = np.unique(places, return_inverse=True)
    return distinct, np.bincount(groups, excesses).astype("i")


@Kernel
def _pack_positions(postings: Postings, positioned: int, gaps: _Gaps, places: Buffer, packed: Buffer) -> int:
    """Lay out `places` and `packed` as positions.py describes, and return how many bits `packed` has."""
    bit = at = 0
    for opening in range(0, positioned, STRIDE):
        stride = range(opening, min(opening + STRIDE, positioned))
        end, firsts, others = at, 0, 1  # a gap takes at least a bit, so that the size bounds the counts
        for posting in stride:
            start, end = end, end + count_at(postings, posting)
            firsts |= _gap(gaps, start)
            for later in range(start + 1, end):
                others |= _gap(gaps, later)
        first_width, width = width_of(firsts), width_of(others)
        write_bits(places, opening // STRIDE * PLACE_BITS, first_width | width << WIDTH_BITS)
        write_bits(places, opening // STRIDE * PLACE_BITS + WIDTHS_BITS, bit)
        for posting in stride:
            write_bits(packed, bit, _gap(gaps, at))
            bit, at, end = bit + first_width, at + 1, at + count_at(postings, posting)
            while at < end:
                write_bits(packed, bit, _gap(gaps, at))
                bit, at = bit + width, at + 1
    return bit


@routine
def _gap(gaps: _Gaps, at: int) -> int:
    gap: int = gaps.narrow[max(at, 0)] + 0
    return gap if gap < WIDE else overflow_at(gaps.wide_places, gaps.wide, at, gap)
