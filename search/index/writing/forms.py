"""Gives a number to each distinct form, so that only those need folding and stemming.

A form is the bytes of a span together with a tag: its field, its kind and the stemmer of its page.
"""

import os
from typing import Any, Final, NamedTuple

import numpy as np

from search.index.arrayfile import Array
from search.jit import Buffer, Kernel, prefetch, routine
from search.text.cutting import FIELD_END, IDENTIFIER, PART, VERBATIM

# A token is a form's number times two, plus one if it takes up a position; or else this.
FIELD_END_TOKEN: Final = -1

LOOK_AHEAD: Final = 16  # tokens; what they will need is fetched from memory meanwhile
NEWLINE: Final = 10
_MIXER: Final = np.uint64(0x9E3779B97F4A7C15)


def untag(tag: int) -> tuple[int, int, int]:
    """Field, kind and stemmer."""
    return tag & 15, tag >> 4 & 3, tag >> 6


class _Table(NamedTuple):
    slots: Buffer  # open addressing, two numbers each: the first eight bytes; length, tag and form + 1
    text: Buffer  # the forms, a line each
    starts: Buffer
    tags: Buffer
    seed: Any  # keeps a hostile page from aiming its words at one slot


class _Probes(NamedTuple):
    """For each span, where its form would be and what the slot would hold."""

    slots: Buffer
    heads: Buffer
    shapes: Buffer


class Forms:
    def __init__(self) -> None:
        self.count = 0
        seed = np.uint64(int.from_bytes(os.urandom(8)))
        self._table = _Table(np.zeros(4, "Q"), np.zeros(8, "B"), np.zeros(1, "i"), np.zeros(0, "H"), seed)

    @property
    def tags(self) -> Array:
        return np.asarray(self._table.tags[: self.count])

    def tokenize(self, text: Array, spans: Array, fields: Array, stemmers: Array) -> Array:
        """The tokens of a text that holds these fields for each page, with a stemmer for each page."""
        tokens = np.empty(len(spans) // 3, "i")
        self._reserve(len(tokens), 4 * len(text) + len(tokens))
        probes = _Probes(np.empty_like(tokens), np.empty(len(tokens), "Q"), np.empty_like(tokens))
        _hash_spans(self._table, text, spans, fields, stemmers, probes)
        self.count = _tokenize(self._table, self.count, text, spans, probes, tokens)
        return tokens

    def lines(self, forms: Array) -> bytes:
        return gather(self._table.text, self._table.starts, forms).tobytes()

    def close(self) -> None:
        """Free what only `tokenize` needs."""
        self._table = self._table._replace(slots=None)

    def _reserve(self, forms: int, text_bytes: int) -> None:
        slots, text, starts, tags, seed = self._table
        forms += self.count + 1
        if 3 * forms > len(slots):
            old_slots, slots = slots, np.zeros(1 << (3 * forms).bit_length(), "Q")
            _rehash(old_slots, self._table._replace(slots=slots))
        text = _grown(text, int(starts[self.count]) + text_bytes + 8)
        self._table = _Table(slots, text, _grown(starts, forms), _grown(tags, forms), seed)


def _grown(array: Array, size: int) -> Array:
    if len(array) >= size:
        return array
    grown = np.zeros(2 * size, array.dtype)
    grown[: len(array)] = array
    return grown


def gather(values: Array, starts: Array, slices: Array) -> Array:
    """The chosen slices of `values`, end to end."""
    lows, highs = starts[slices] * values.itemsize, starts[slices + 1] * values.itemsize
    gathered = np.empty((highs - lows).sum(), "B")
    _gather(np.frombuffer(values.data.toreadonly(), "B"), lows, highs, gathered)
    return gathered.view(values.dtype)


@Kernel
def _gather(values: Buffer, lows: Buffer, highs: Buffer, gathered: Buffer) -> None:
    filled = 0
    for i in range(len(lows)):
        for at in range(lows[i], highs[i]):
            gathered[filled] = values[at]
            filled += 1


@routine
def first_eight(text: Buffer, start: int, end: int) -> Any:
    """Up to eight bytes as one number. It compiles to a single load, which may read past `end`."""
    at = np.uint64(start)
    eight = np.uint64(0)
    for i in range(8):
        eight |= np.uint64(text[at + np.uint64(i)]) << np.uint64(8 * i)
    unwanted = np.uint64(64 - 8 * min(max(end - start, 1), 8))
    return eight << unwanted >> unwanted


@routine
def mix(state: Any, number: Any) -> Any:
    product = (state ^ np.uint64(number)) * _MIXER
    return product ^ product >> np.uint64(29)


@routine
def _home_slot(table: _Table, text: Buffer, start: int, end: int, tag: int) -> int:
    state = mix(table.seed + np.uint64(tag), first_eight(text, start, end))
    for at in range(start + 8, end, 8):
        state = mix(state, first_eight(text, at, end))
    return int(np.int64(state * _MIXER >> np.uint64(32))) * 2 & len(table.slots) - 1


@routine
def _same_tail(table: _Table, form: int, text: Buffer, start: int, end: int) -> bool:
    """Whether a form that agrees with a span in its first eight bytes does so in the rest."""
    known = table.starts[form] - start
    if table.starts[form + 1] - 1 != known + end:
        return False
    for at in range(start + 8, end, 8):
        if first_eight(table.text, known + at, known + end) != first_eight(text, at, end):
            return False
    return True


@routine
def _append(table: _Table, form: int, text: Buffer, start: int, end: int, tag: int) -> None:
    shift = table.starts[form] - start
    for at in range(start, end):
        table.text[shift + at] = text[at]
    table.text[shift + end] = NEWLINE
    table.starts[form + 1] = shift + end + 1
    table.tags[form] = tag


@Kernel
def _hash_spans(
    table: _Table, text: Buffer, spans: Buffer, fields: Buffer, stemmers: Buffer, probes: _Probes
) -> None:
    page = column = 0
    for i in range(len(probes.slots)):
        start, end, kind = spans[3 * i] + 0, spans[3 * i + 1] + 0, spans[3 * i + 2]
        stemmed = (kind != VERBATIM) & (kind != IDENTIFIER)
        tag = fields[column] | kind << 4 | stemmers[page] * stemmed << 6
        probes.heads[i] = first_eight(text, start, end)
        probes.shapes[i] = min(end - start, 255) << 16 | tag
        probes.slots[i] = _home_slot(table, text, start, end, tag)
        if kind == FIELD_END:
            column += 1
            if column == len(fields):
                page, column = page + 1, 0


@Kernel
def _tokenize(table: _Table, count: int, text: Buffer, spans: Buffer, probes: _Probes, tokens: Buffer) -> int:
    for i in range(len(tokens)):
        prefetch(table.slots, probes.slots[min(i + LOOK_AHEAD, len(tokens) - 1)] + 0)
        kind = spans[3 * i + 2]
        if kind == FIELD_END:
            tokens[i] = FIELD_END_TOKEN
            continue
        slot, shape = probes.slots[i] + 0, probes.shapes[i] + 0
        while True:
            entry = int(np.int64(table.slots[slot + 1]))
            form = (entry & 0xFFFFFFFF) - 1
            if table.slots[slot] == probes.heads[i] and entry >> 32 == shape:
                if shape >> 16 <= 8 or _same_tail(table, form, text, spans[3 * i] + 0, spans[3 * i + 1] + 0):
                    break
            elif entry == 0:
                form, count = count, count + 1
                table.slots[slot] = probes.heads[i]
                table.slots[slot + 1] = shape << 32 | count
                _append(table, form, text, spans[3 * i] + 0, spans[3 * i + 1] + 0, shape & 0xFFFF)
                break
            slot = slot + 2 & len(table.slots) - 1
        tokens[i] = form << 1 | (kind < PART)
    return count


@Kernel
def _rehash(old_slots: Buffer, table: _Table) -> None:
    for old in range(0, len(old_slots), 2):
        form = (int(np.int64(old_slots[old + 1])) & 0xFFFFFFFF) - 1
        if form >= 0:
            start, end = table.starts[form] + 0, table.starts[form + 1] - 1
            slot = _home_slot(table, table.text, start, end, table.tags[form] + 0)
            while table.slots[slot + 1]:
                slot = slot + 2 & len(table.slots) - 1
            table.slots[slot] = old_slots[old]
            table.slots[slot + 1] = old_slots[old + 1]
