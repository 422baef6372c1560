"""Collapses near-duplicates: each group of them is shown as one hit.

Going down the ranking, a page joins the best earlier leader that it resembles, or else becomes a leader. So
a page's group depends only on better pages, and is the same for every page size. The leaders come from the
top of the ranking (`collapse`), and their remaining members from all matches (`find_members`).

Both use locality-sensitive hashing: two pages are compared only if their sketches share a band. A hash table
finds the leaders with a band, and a `BandIndex` finds a segment's pages with it.
"""

from array import array
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from search.executor.bitset import exclude, holds, words_for
from search.executor.lookups import SegmentArrays
from search.executor.top_docs import PAGE_BITS, PAGE_MASK
from search.index.arrayfile import Array
from search.index.columns import SKETCH_BYTES
from search.jit import Buffer, Kernel, KernelArgs, forward, prefetch, routine

MIN_SIMILARITY: Final = 0.75  # the estimated share of their word triples that two pages have in common
BANDS: Final = 8  # of two bytes each; 1 in 750 pairs at MIN_SIMILARITY shares none
STEPS_PER_PAGE = 4 * BANDS
_MAX_LEADERS_PER_BAND: Final = 16  # a band that many leaders share comes from their site's template
_NO_LEADER: Final = 1 << 40
_BUCKET_PAGES = 8  # at most, on average
_ZERO = array("q", [0])


class BandIndex(NamedTuple):
    """A segment's pages, sorted by each band in turn. Buckets split the values of a band evenly."""

    starts: Buffer  # band * buckets + bucket -> its first entry
    entries: Buffer  # a band's value in the high 16 bits, and a page in the low 16


def band_index(sketches: Array) -> BandIndex:
    values = sketches.view("<u2").reshape(-1, SKETCH_BYTES // 2)[:, :BANDS].T
    pages = values.shape[1]
    entries = np.sort(values.astype("I", order="C") << PAGE_BITS | np.arange(pages, dtype="I"))
    bounds = np.arange(0, 1 << 32, 1 << 32 - (pages // _BUCKET_PAGES).bit_length()).astype("I")
    starts = [band * pages + row.searchsorted(bounds) for band, row in enumerate(entries)]
    return BandIndex(np.concatenate([*starts, [entries.size]], dtype="i").data, entries.ravel().data)


def table_for(leaders: int) -> Buffer:
    """An empty hash table with linear probing. An entry is `1 + place * BANDS + band`, and 0 is free."""
    return array("i", [0]) * (1 << (4 * BANDS * leaders).bit_length())


class Collapsed(NamedTuple):
    """Places are those among the sketches, and groups are numbered as their leaders are."""

    leaders: Sequence[int]  # their places
    leader_sketches: bytes
    members: Sequence[int]  # the places of the other pages of these groups
    groups: Sequence[int]  # of the members


def collapse(sketches: bytes, max_groups: int) -> Collapsed:
    """Find the first groups of some pages by their sketches, which lie end to end, best first."""
    count = len(sketches) // SKETCH_BYTES
    room = min(count, max_groups)
    found = _ZERO * room, bytearray(room * SKETCH_BYTES), _ZERO * count, _ZERO * count
    leaders, members = _assign.sized(count * STEPS_PER_PAGE)(sketches, table_for(room), found)
    return Collapsed(
        found[0][:leaders], bytes(found[1][: leaders * SKETCH_BYTES]), found[2][:members], found[3][:members]
    )


@Kernel
def copy_sketches(segments: KernelArgs[SegmentArrays], addresses: Buffer, joined: Buffer) -> None:
    for address in addresses:
        _expect_sketch(segments[address >> PAGE_BITS].columns.sketches, address & PAGE_MASK)
    for place in range(len(addresses)):
        sketches = segments[addresses[place] >> PAGE_BITS].columns.sketches
        _copy_sketch(sketches, addresses[place] & PAGE_MASK, forward((joined,))[0], place)


@Kernel
def _assign(sketches: Buffer, table: Buffer, found: tuple[Buffer, Buffer, Buffer, Buffer]) -> tuple[int, int]:
    """Fill the buffers of a Collapsed, and return the numbers of leaders and of members."""
    leaders, leader_sketches, members, groups = forward(found)
    led = joined = 0
    for place in range(len(members)):
        group = _best_leader(table, leader_sketches, sketches, place)
        if group != _NO_LEADER:
            members[joined], groups[joined], joined = place, group, joined + 1
        elif led < len(leaders):
            _copy_sketch(sketches, place, leader_sketches, led)
            _add_leader(table, leader_sketches, led)
            leaders[led], led = place, led + 1
    return led, joined


@routine
def _expect_sketch(sketches: Buffer, page: int) -> None:
    prefetch(sketches, page * SKETCH_BYTES)
    prefetch(sketches, (page + 1) * SKETCH_BYTES - 1)


@routine
def _copy_sketch(source: Buffer, page: int, target: Buffer, place: int) -> None:
    for i in range(SKETCH_BYTES):
        target[place * SKETCH_BYTES + i] = source[page * SKETCH_BYTES + i]


@Kernel
def find_members(
    segments: KernelArgs[SegmentArrays],
    indexes: KernelArgs[BandIndex],
    first: int,
    buffers: tuple[Buffer, Buffer, Buffer, Buffer, Buffer],
) -> int:
    """For each match that joins a leader from the `first` on, write the leader, key and address to `found`.

    `leaders` has the sketches of all leaders so far, `known` has addresses to skip, and `matches` is
    overwritten. Returns how many numbers there are to write, which may be more than `found` can hold.
    """
    matches, known, leaders, table, found = forward(buffers)
    count, word, written = len(leaders) // SKETCH_BYTES, 0, 0
    for place in range(count):
        _add_leader(table, leaders, place)
    for number in range(len(segments)):
        segment, index, unread = segments[number], indexes[number], matches[word:]
        word += words_for(len(segment.keys))
        for address in known:
            if address >> PAGE_BITS == number:
                exclude(unread, address & PAGE_MASK)
        for entry in range(first * BANDS, count * BANDS):
            prefetch(index.entries, _bucket(index, leaders, entry)[0])
        for entry in range(first * BANDS, count * BANDS):
            value = _band(leaders, entry // BANDS, entry % BANDS)
            if _first_entry(table, leaders, value, entry % BANDS, first * BANDS) != entry:
                continue  # the band is empty, or its pages were read for an earlier leader
            start, end = _bucket(index, leaders, entry)
            for i in range(start, end):
                page = index.entries[i] & PAGE_MASK
                if index.entries[i] >> PAGE_BITS == value and holds(unread, page):
                    exclude(unread, page)
                    leader = _best_leader(table, leaders, segment.columns.sketches, page)
                    if first <= leader < _NO_LEADER:
                        address = number << PAGE_BITS | page
                        written = _write(found, written, leader, segment.keys[page], address)
    return written


@routine
def _bucket(index: BandIndex, leaders: Buffer, entry: int) -> tuple[int, int]:
    """The range of the index that has the band `entry % BANDS` of the leader `entry // BANDS`."""
    buckets, band = len(index.starts) // BANDS, entry % BANDS
    bucket = band * buckets + (_band(leaders, entry // BANDS, band) * buckets >> 16)
    return index.starts[bucket], index.starts[bucket + 1]


@routine
def _write(found: Buffer, at: int, leader: int, key: int, address: int) -> int:
    if at < len(found):
        found[at], found[at + 1], found[at + 2] = leader, key, address
    return at + 3


@routine
def _band(sketches: Buffer, place: int, band: int) -> int:
    """The two bytes of a band. Zero means that both bins are empty."""
    at = max(place, 0) * SKETCH_BYTES + 2 * band
    return int(sketches[at] | sketches[at + 1] << 8)


@routine
def _slot(table: Buffer, value: int, band: int) -> int:
    return (value * 40503 + band * 521) >> 2 & len(table) - 1


@routine
def _has_band(leaders: Buffer, entry: int, value: int, band: int) -> bool:
    return (entry - 1) % BANDS == band and _band(leaders, (entry - 1) // BANDS, band) == value


@routine
def _add_leader(table: Buffer, leaders: Buffer, place: int) -> None:
    for band in range(BANDS):
        value = _band(leaders, place, band)
        slot, sharing = _slot(table, value, band), 0
        while table[slot]:
            sharing += _has_band(leaders, table[slot], value, band)
            slot = slot + 1 & len(table) - 1
        if value and sharing < _MAX_LEADERS_PER_BAND:
            table[slot] = 1 + place * BANDS + band


@routine
def _first_entry(table: Buffer, leaders: Buffer, value: int, band: int, least: int) -> int:
    """The first `place * BANDS + band`, from `least` on, that the table has for a band's value; or -1."""
    slot = _slot(table, value, band)
    while table[slot] and not (table[slot] > least and _has_band(leaders, table[slot], value, band)):
        slot = slot + 1 & len(table) - 1
    return int(table[slot] - 1)


@routine
def _best_leader(table: Buffer, leaders: Buffer, sketches: Buffer, page: int) -> int:
    """The place of the first leader that a page resembles, or _NO_LEADER."""
    best = _NO_LEADER
    for band in range(BANDS):
        value = _band(sketches, page, band)
        slot = _slot(table, value, band)
        while table[slot]:
            leader = (table[slot] - 1) // BANDS
            is_candidate = leader < best and _has_band(leaders, table[slot], value, band)
            if is_candidate and _are_alike(leaders, leader, sketches, page):
                best = leader
            slot = slot + 1 & len(table) - 1
    return best


@routine
def _are_alike(leaders: Buffer, leader: int, sketches: Buffer, page: int) -> bool:
    """Whether two sketches reach MIN_SIMILARITY. Bins that are empty in both do not count."""
    used = differing = 0
    for i in range(SKETCH_BYTES):
        own, other = leaders[max(leader, 0) * SKETCH_BYTES + i], sketches[max(page, 0) * SKETCH_BYTES + i]
        used, differing = used + (own | other != 0), differing + (own != other)
    return differing <= (1 - MIN_SIMILARITY) * used
