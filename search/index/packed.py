"""Bit-packed numbers, of which kernels read any one in place.

    how many (u64) | a header (u64) for each BLOCK of numbers | the blocks | eight bytes of padding

A block holds by how much each of its numbers exceeds its least, all at one width. Its header has that least
number (31 bits), the width (5 bits) and the block's offset in units of eight bytes. Numbers are below 2**31.
Reading never leaves the buffer, whatever that holds, so only the numbers that are read need checking.
"""

from typing import Final

import numpy as np

from search.index.arrayfile import Array
from search.jit import Buffer, Kernel, bit_count, eight_bytes, routine

WIDTH_BITS: Final = 5
MAX_WIDTH: Final = (1 << WIDTH_BITS) - 1

_BLOCK_BITS: Final = 6
_BLOCK: Final = 1 << _BLOCK_BITS
_MAX_NUMBER: Final = (1 << MAX_WIDTH) - 1
_OFFSET_SHIFT: Final = MAX_WIDTH + WIDTH_BITS
_MAX_OFFSET: Final = (1 << 63 - _OFFSET_SHIFT) - 1
_AT_ONCE = 8192  # numbers, whose temporary arrays stay in the cache

ONE_ZERO = np.array([1, 2 << _OFFSET_SHIFT, 0], "<u8").view("B")  # `pack([0])`, without a kernel


@routine
def bits_at(buffer: Buffer, bit: int, width: int) -> int:
    """Up to 56 bits of a buffer of bytes. The last seven bytes are padding."""
    return eight_bytes(buffer, bit >> 3) >> (bit & 7) & (1 << width) - 1


@routine
def write_bits(words: Buffer, bit: int, number: int) -> None:
    """Write a number of up to 33 bits to a zeroed buffer of 32-bit words."""
    at, shifted = max(bit >> 5, 0), number << (bit & 31)
    words[at] |= shifted & 0xFFFFFFFF
    words[at + 1] |= shifted >> 32 & 0xFFFFFFFF


@routine
def width_of(number: int) -> int:
    for shift in (1, 2, 4, 8, 16):
        number |= number >> shift
    return bit_count(number)


def room_for_bits(bits: int) -> Array:
    """Words for `write_bits`. Those that stay unused take no memory."""
    return np.zeros(bits // 32 + 4, "I")


def written(words: Array, bits: int) -> Array:
    """The bytes that `bits_at` needs for the first `bits` of the words."""
    return words.view("B")[: bits // 8 + 8]


@routine
def number_at(packed: Buffer, index: int) -> int:
    header = eight_bytes(packed, 8 + 8 * (index >> _BLOCK_BITS))
    width, offset = header >> MAX_WIDTH & MAX_WIDTH, header >> _OFFSET_SHIFT & _MAX_OFFSET
    return (header & _MAX_NUMBER) + bits_at(packed, 64 * offset + width * (index & _BLOCK - 1), width)


@routine
def span_of(offsets: Buffer, first: int, end: int, limit: int) -> tuple[int, int]:
    """The start and end of some consecutive slices of an array of `limit` elements, given its offsets."""
    stop = min(number_at(offsets, end), limit)
    return min(number_at(offsets, first), stop), stop


def count_of(packed: Buffer) -> int:
    """How many numbers there are, or -1 if the buffer is too short for that many."""
    count = eight_bytes(packed, 0)
    return count if 0 <= count <= (len(packed) - 16) // 8 * _BLOCK else -1


def pack(numbers: Array) -> Array:
    words = room_for_bits(32 * len(numbers) + 4096)
    return written(words, _pack(np.array(numbers, "i"), words)).copy()


def many_bits_at(buffer: Buffer, bits: Array, widths: Array | int) -> Array:
    """As `bits_at`, in a buffer of at least eight bytes. Numpy spares a short search a kernel."""
    from_each_byte = np.ndarray(len(buffer) - 7, "<i8", buffer, strides=(1,))
    numbers: Array = from_each_byte[np.minimum(bits >> 3, len(buffer) - 8)] >> (bits & 7) & (1 << widths) - 1
    return numbers


def numbers_at(packed: Buffer, indexes: Array) -> Array:
    """As `number_at`, unless `count_of` is -1."""
    headers = np.frombuffer(packed, "<i8", len(packed) // 8).take(1 + (indexes >> _BLOCK_BITS), mode="clip")
    widths, offsets = headers >> MAX_WIDTH & MAX_WIDTH, headers >> _OFFSET_SHIFT & _MAX_OFFSET
    bits = 64 * offsets + widths * (indexes & _BLOCK - 1)
    numbers: Array = (headers & _MAX_NUMBER) + many_bits_at(packed, bits, widths)
    return numbers


def unpack(packed: Buffer, first: int = 0, end: int | None = None) -> Array:
    """A range of the numbers, by default all."""
    numbers = np.empty((count_of(packed) if end is None else end) - first, "i")
    for at in range(0, len(numbers), _AT_ONCE):
        indexes = np.arange(first + at, first + min(at + _AT_ONCE, len(numbers)))
        numbers[at : at + _AT_ONCE] = np.minimum(numbers_at(packed, indexes), _MAX_NUMBER)
    return numbers


def unpack_offsets(offsets: Buffer, first: int, end: int, limit: int) -> Array:
    """As `span_of`, with the start of each slice."""
    starts: Array = np.maximum.accumulate(np.minimum(unpack(offsets, first, end + 1), limit))
    return starts


@Kernel
def _pack(numbers: Buffer, words: Buffer) -> int:
    """Returns the number of bits that are used."""
    words[0], offset = len(numbers), 1 + (len(numbers) + _BLOCK - 1) // _BLOCK
    for first in range(0, len(numbers), _BLOCK):
        block, header = numbers[first : first + _BLOCK], 64 * (1 + first // _BLOCK)
        least = most = block[0] + 0
        for number in block:
            least, most = min(least, number), max(most, number)
        width = width_of(most - least)
        write_bits(words, header, least)
        write_bits(words, header + MAX_WIDTH, width | offset << WIDTH_BITS)
        for i in range(len(block)):
            write_bits(words, 64 * offset + i * width, block[i] - least)
        offset += width
    return 64 * offset
