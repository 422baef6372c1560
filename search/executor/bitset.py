"""A set of the pages of one segment, as a bit for each page in words of 32."""

from typing import Final

import numpy as np

from search.index.arrayfile import Array
from search.index.postings import MAX_PAGES
from search.jit import Buffer, bit_count, routine

MAX_WORDS: Final = MAX_PAGES >> 5


def set_of(chosen: Array) -> memoryview:
    """Pack a mask into a set. An empty set has no words, so subtracting it costs nothing."""
    padded = np.append(chosen, np.zeros(-len(chosen) % 32, bool)) if chosen.any() else chosen[:0]
    return np.packbits(padded, bitorder="little").view("I").data


@routine
def words_for(pages: int) -> int:
    return pages + 31 >> 5


@routine
def holds(pages: Buffer, page: int) -> int:
    bit: int = pages[page >> 5] >> (page & 31) & 1
    return bit


@routine
def include(pages: Buffer, page: int) -> None:
    pages[page >> 5] |= 1 << (page & 31)


@routine
def include_if(pages: Buffer, page: int, bit: int) -> None:
    pages[page >> 5] |= bit << (page & 31)


@routine
def exclude(pages: Buffer, page: int) -> None:
    pages[page >> 5] &= ~(1 << (page & 31))


@routine
def include_all(pages: Buffer, count: int) -> None:
    for word in range(len(pages)):
        pages[word] = (1 << min(count - 32 * word, 32)) - 1


@routine
def exclude_all(pages: Buffer) -> None:
    for word in range(len(pages)):
        pages[word] = 0


@routine
def unite(pages: Buffer, others: Buffer) -> None:
    for word in range(len(others)):
        pages[word] |= others[word]


@routine
def intersect(pages: Buffer, others: Buffer) -> None:
    for word in range(len(others)):
        pages[word] &= others[word]


@routine
def subtract(pages: Buffer, others: Buffer) -> None:
    for word in range(len(others)):
        pages[word] &= ~others[word]


@routine
def size_of(pages: Buffer) -> int:
    size = 0
    for word in range(len(pages)):
        size = size + bit_count(pages[word]) & 0xFFFFFFFF  # a narrow sum takes fewer vector instructions
    return size


@routine
def list_pages(pages: Buffer, listed: Buffer) -> int:
    """Write the set's pages to `listed` in order, and return their number."""
    count = 0
    for word in range(len(pages)):
        bits = pages[word] + 0
        while bits:
            listed[count] = 32 * word + bit_count(~bits & bits - 1)
            count, bits = count + 1, bits & bits - 1
    return count
