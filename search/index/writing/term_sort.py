"""Builds the term dictionary: sorts terms, removes repeats and numbers them."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from search.index.arrayfile import Array, offsets_from
from search.index.writing.slices import gather
from search.jit import Buffer, Kernel, routine

_SMALL_RANGE: Final = 24  # sorted by insertion


class TermList(NamedTuple):
    text: Array
    starts: Array

    @classmethod
    def of(cls, terms: Sequence[bytes]) -> "TermList":
        return cls(np.frombuffer(b"".join(terms), "B"), offsets_from(list(map(len, terms))))

    @classmethod
    def from_lines(cls, lines: bytes, end: bytes = b"\n", new_end: bytes = b"") -> "TermList":
        """Split lines into terms. Each line ends with the byte `end`, which is replaced by `new_end`."""
        ends = np.flatnonzero(np.frombuffer(lines, "B") == ord(end)) + 1
        starts = np.append(0, ends + (len(new_end) - 1) * np.arange(1, len(ends) + 1)).astype("i")
        return cls(np.frombuffer(lines.replace(end, new_end), "B"), starts)

    @classmethod
    def joined(cls, pieces: Sequence["TermList"]) -> "TermList":
        sizes = np.concatenate([np.zeros(0, "i"), *(np.diff(piece.starts) for piece in pieces)])
        return cls(np.concatenate([np.zeros(0, "B"), *(piece.text for piece in pieces)]), offsets_from(sizes))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def only(self, chosen: Array) -> "TermList":
        return TermList(gather(self.text, self.starts, chosen), offsets_from(np.diff(self.starts)[chosen]))


class Dictionary(NamedTuple):
    terms: TermList  # field after field
    field_starts: Array


def build_dictionary(fields: Sequence[Sequence[TermList]]) -> tuple[Dictionary, list[list[Array]]]:
    """Merge each field's lists of terms. Also returns the number that each term of each list was given."""
    sorted_fields: list[TermList] = []
    numbers = []
    for pieces in fields:
        terms = TermList.joined(pieces)
        order = np.arange(terms.size, dtype="i")
        is_first = np.zeros(terms.size, "?")
        digits, spare, ranges = np.empty_like(order), np.empty_like(order), np.empty(3 * terms.size + 3, "i")
        _sort(terms.text, terms.starts, order, is_first, digits, spare, ranges, np.empty(258, "i"))
        spare[order] = np.cumsum(is_first, dtype="i") + (sum(done.size for done in sorted_fields) - 1)
        numbers.append(np.split(spare, offsets_from([piece.size for piece in pieces])[1:])[:-1])
        sorted_fields.append(terms.only(order[is_first]))
    field_starts = offsets_from([terms.size for terms in sorted_fields])
    return Dictionary(TermList.joined(sorted_fields), field_starts), numbers


@routine
def _difference(text: Buffer, starts: Buffer, left: int, right: int, depth: int) -> int:
    left_size: int = starts[left + 1] - starts[left]
    right_size: int = starts[right + 1] - starts[right]
    for i in range(depth, min(left_size, right_size)):
        if text[starts[left] + i] != text[starts[right] + i]:
            return 1 if text[starts[left] + i] > text[starts[right] + i] else -1
    return left_size - right_size


@routine
def _insertion_sort(
    text: Buffer, starts: Buffer, order: Buffer, is_first: Buffer, low: int, high: int, depth: int
) -> None:
    for i in range(low, high):
        term, at, difference = order[i], i, -1
        while at > low:
            difference = _difference(text, starts, order[at - 1], term, depth)
            if difference <= 0:
                break
            order[at], is_first[at] = order[at - 1], is_first[at - 1]
            at -= 1
        order[at], is_first[at] = term, difference != 0


@Kernel
def _sort(
    text: Buffer,
    starts: Buffer,
    order: Buffer,
    is_first: Buffer,
    digits: Buffer,
    spare: Buffer,
    ranges: Buffer,
    bucket_starts: Buffer,
) -> None:
    """Radix sort from the first byte on. Marks the first of each run of equal terms in `is_first`."""
    ranges[0], ranges[1], ranges[2] = 0, len(order), 0
    pending = 3
    while pending:
        pending -= 3
        low, high, depth = ranges[pending] + 0, ranges[pending + 1] + 0, ranges[pending + 2] + 0
        if high - low <= _SMALL_RANGE:
            _insertion_sort(text, starts, order, is_first, low, high, depth)
            continue
        for bucket in range(258):
            bucket_starts[bucket] = 0
        for i in range(low, high):
            at = starts[order[i]] + depth
            digits[i] = text[at] + 1 if at < starts[order[i] + 1] else 0  # 0: the term has ended
            bucket_starts[digits[i]] += 1
            spare[i] = order[i]
        is_first[low] = bucket_starts[0] > 0
        end = low
        for bucket in range(257):
            size = bucket_starts[bucket]
            bucket_starts[bucket] = end
            if bucket and size:
                ranges[pending], ranges[pending + 1], ranges[pending + 2] = end, end + size, depth + 1
                pending += 3
            end += size
        for i in range(low, high):
            order[bucket_starts[digits[i]]] = spare[i]
            bucket_starts[digits[i]] += 1
