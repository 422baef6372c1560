"""Reads the positions of a posting.

A posting has its first position and then the gap to each further one. They are bit-packed in posting order.
Each STRIDE of postings has one width for first positions and one for gaps, so the counts of the earlier
postings of a stride tell where a posting's bits start.

A place is one number: a bit of `Postings.positions`, and in its low bits the two widths that apply there.
`Postings.stride_places` has the place of each stride, in PLACE_BITS each.
"""

from typing import Final

from search.index.packed import MAX_WIDTH, WIDTH_BITS, bits_at
from search.index.postings import LARGE, Postings, seek
from search.jit import eight_bytes, prefetch, routine

_STRIDE_BITS: Final = 4
STRIDE: Final = 1 << _STRIDE_BITS
WIDTHS_BITS: Final = 2 * WIDTH_BITS
PLACE_BITS: Final = 33 + WIDTHS_BITS

_BYTES: Final = 0x0101010101010101  # the lowest bit of each byte, and of each pair of bytes
_PAIRS: Final = 0x0001000100010001
# One read holds four gaps of this many bits. It always holds two, as no page has 2**28 words.
_NARROW: Final = 14


@routine
def place_of(postings: Postings, posting: int) -> int:
    place = bits_at(postings.stride_places, (posting >> _STRIDE_BITS) * PLACE_BITS, PLACE_BITS)
    earlier = posting & STRIDE - 1
    gaps = _sum_of_counts(postings, posting - earlier, earlier) - earlier
    return place + (earlier * (place & MAX_WIDTH) + gaps * (place >> WIDTH_BITS & MAX_WIDTH) << WIDTHS_BITS)


@routine
def _sum_of_counts(postings: Postings, first: int, size: int) -> int:
    """The sum of fewer than STRIDE counts. It usually needs no loop."""
    if first + STRIDE <= len(postings.counts):
        low = _first_bytes(eight_bytes(postings.counts, first), min(size, 8))
        high = _first_bytes(eight_bytes(postings.counts, first + 8), max(size - 8, 0))
        if not (low | high) >> 7 & _BYTES:  # all are under 128
            sums = low + high
            return ((sums & 0xFF * _PAIRS) + (sums >> 8 & 0xFF * _PAIRS)) * _PAIRS >> 48 & 0xFFFF
    total, large = 0, -1
    for posting in range(first, first + size):
        count = postings.counts[posting] + 0
        if count == LARGE:
            large = (
                large + 1
                if large >= 0
                else seek(postings.large_postings, 0, len(postings.large_counts), posting)
            )
            count = postings.large_counts[large] + 0 if large < len(postings.large_counts) else count
        total += count
    return total


@routine
def _first_bytes(eight: int, size: int) -> int:
    return eight & (1 << 4 * size << 4 * size) - 1  # one shift by 64 would be undefined


@routine
def expect_positions(postings: Postings, place: int) -> None:
    prefetch(postings.positions, place >> WIDTHS_BITS + 3)


@routine
def first_position(postings: Postings, place: int) -> tuple[int, int, int]:
    """The first position of the posting at a place, the bit at which its gaps start, and their width."""
    bit, width = place >> WIDTHS_BITS, place & MAX_WIDTH
    return bits_at(postings.positions, bit, width), bit + width, place >> WIDTH_BITS & MAX_WIDTH


@routine
def gap_at(postings: Postings, bit: int, width: int, number: int) -> int:
    """One of the gaps that start at `bit`. A gap is zero in PyPy, whose parts share a position."""
    return bits_at(postings.positions, bit + number * width, width)


@routine
def four_gaps(postings: Postings, bit: int, width: int, left: int) -> tuple[tuple[int, int, int, int], int]:
    """Some of the gaps that are `left` at `bit`, filled up with zeros, and how many they are.

    Most postings have no more than four, so a loop over these is predictable.
    """
    taken, mask = min(left, 4 if width <= _NARROW else 2), (1 << width) - 1
    first = bits_at(postings.positions, bit, taken * width)
    second = first >> width
    third = second >> width
    return (first & mask, second & mask, third & mask, third >> width), taken
