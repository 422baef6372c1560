"""Gives a number to each distinct form, so that only those need folding and stemming.

A form is the bytes of a span together with a tag: its field, its kind and the stemmer of its page.
"""

from typing import Any, Final, NamedTuple

import numpy as np

from search.index.arrayfile import Array
from search.index.writing.slices import gather
from search.index.writing.term_counts import TermCounts, absorb
from search.jit import Buffer, Kernel, prefetch, routine

LOOK_AHEAD: Final = 16  # how many entries ahead memory is prefetched
NEWLINE: Final = 10

# A tag has its field in the lowest bits, and then these.
_KIND_SHIFT: Final = 4
_STEMMER_SHIFT: Final = 8
_NOT_ASCII: Final = 0x80  # keeps the forms that are slow to fold apart from the rest


def text_tags(fields: Array, stemmers: Array) -> Array:
    """The tag, without a kind, for each field of each page, given the pages' stemmers."""
    return np.ravel(np.add.outer(stemmers << _STEMMER_SHIFT, fields))


def untag(tag: Any) -> tuple[Any, Any, Any]:
    """Split a tag, or an array of tags, into field, kind and stemmer."""
    return tag & (1 << _KIND_SHIFT) - 1, tag >> _KIND_SHIFT & 3, tag >> _STEMMER_SHIFT


class _Table(NamedTuple):
    slots: Buffer  # open addressing, two numbers each: a form's key, which is never zero, and its number
    text: Buffer  # the forms, a line each
    starts: Buffer
    tags: Buffer


class TokenTable:
    def __init__(self) -> None:
        self.count = 0
        self._table = _Table(np.zeros(4, "Q"), np.zeros(0, "B"), np.zeros(1, "i"), np.zeros(0, "H"))

    @property
    def tags(self) -> Array:
        return np.asarray(self._table.tags[: self.count])

    def number(self, text: Array, spans: Array, counts: TermCounts, tags: Array) -> Array:
        """Return the form number of each entry, adding new forms. `tags` come from `text_tags`."""
        forms = np.empty(len(counts.keys), "I")
        self._reserve(len(forms), 4 * len(text) + len(forms))
        entry_tags = tags.repeat(counts.text_entries)
        self.count = _number(self._table, self.count, text, spans, counts, entry_tags, forms)
        return forms

    def lines(self, forms: Array) -> bytes:
        return gather(self._table.text, self._table.starts, forms).tobytes()

    def close(self) -> None:
        """Free the hash table, which only `number` needs."""
        self._table = self._table._replace(slots=None)

    def _reserve(self, forms: int, text_bytes: int) -> None:
        slots, text, starts, tags = self._table
        forms += self.count + 1
        if 3 * forms > len(slots):
            old_slots, slots = slots, np.zeros(1 << (3 * forms).bit_length(), "Q")
            _rehash(old_slots, slots)
        text = _grown(text, int(starts[self.count]) + text_bytes)
        self._table = _Table(slots, text, _grown(starts, forms), _grown(tags, forms))


def _grown(array: Array, size: int) -> Array:
    if len(array) >= size:
        return array
    grown = np.zeros(2 * size, array.dtype)
    grown[: len(array)] = array
    return grown


@routine
def _home_slot(slots: Buffer, key: Any) -> Any:
    return key & np.uint64(len(slots) - 2)


@routine
def _slot_for(slots: Buffer, key: Any) -> int:
    """The slot that holds the key, or else the free one where it belongs."""
    slot = _home_slot(slots, key)
    while slots[slot] != key and slots[slot]:
        slot = _home_slot(slots, slot + np.uint64(2))
    return int(np.int64(slot))


@routine
def _append(table: _Table, form: int, text: Buffer, start: int, end: int, tag: int) -> None:
    shift = table.starts[form] - start
    for at in range(start, end):
        table.text[shift + at] = text[at]
        tag |= text[at] & _NOT_ASCII
    table.text[shift + end] = NEWLINE
    table.starts[form + 1] = shift + end + 1
    table.tags[form] = tag


@routine
def _key_of(counts: TermCounts, tags: Buffer, entry: int) -> Any:
    return absorb(counts.keys[entry], tags[entry]) | np.uint64(1)


@Kernel
def _number(
    table: _Table, count: int, text: Buffer, spans: Buffer, counts: TermCounts, tags: Buffer, forms: Buffer
) -> int:
    for entry in range(len(forms)):
        coming = _key_of(counts, tags, min(entry + LOOK_AHEAD, len(forms) - 1))
        prefetch(table.slots, _home_slot(table.slots, coming))
        key = _key_of(counts, tags, entry)
        slot = _slot_for(table.slots, key)
        if not table.slots[slot]:
            table.slots[slot], table.slots[slot + 1] = key, count
            span = 3 * counts.firsts[entry]
            tag = tags[entry] | spans[span + 2] << _KIND_SHIFT
            _append(table, count, text, spans[span] + 0, spans[span + 1] + 0, tag)
            count += 1
        forms[entry] = table.slots[slot + 1]
    return count


@Kernel
def _rehash(old_slots: Buffer, slots: Buffer) -> None:
    for old in range(0, len(old_slots), 2):
        if old_slots[old]:
            slot = _slot_for(slots, old_slots[old])
            slots[slot], slots[slot + 1] = old_slots[old], old_slots[old + 1]
