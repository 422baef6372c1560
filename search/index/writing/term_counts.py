"""Counts the distinct tokens of each text, so that later steps handle a repeated word only once.

A text is one field of one page. Spans are compared by a 64-bit hash of their bytes and kind. With a million
spans in a segment, two of them collide about once in forty million segments.
"""

import os
from typing import Any, Final, NamedTuple

import numpy as np

from search.analysis.tokenizer import FIELD_END, PART
from search.index.arrayfile import Array
from search.jit import Buffer, Kernel, routine

_MIXER: Final = np.uint64(0x9E3779B97F4A7C15)
_SEED = np.uint64(int.from_bytes(os.urandom(8)))  # keeps a hostile page from choosing its hashes


class TermCounts(NamedTuple):
    """The counts of a batch. An entry is a distinct span of one text, in order of first appearance."""

    tokens: Buffer  # span -> its entry; text after text, without the spans that end them
    keys: Buffer  # entry -> its hash
    firsts: Buffer  # entry -> its first span
    counts: Buffer  # entry -> occurrences
    text_entries: Buffer  # text -> how many entries it has
    text_tokens: Buffer
    text_words: Buffer  # text -> how many of its tokens take up a position


def count_terms(text: Array, spans: Array, texts: int) -> TermCounts:
    keys = np.empty(len(spans) // 3, "Q")
    _hash_spans(text, spans, _SEED, keys)
    tokens, firsts, counts = np.empty((3, len(keys)), "I")
    room = TermCounts(tokens[:-texts], keys, firsts, counts, *np.zeros((3, texts), "i"))
    entries = _count(spans, np.zeros(1 << len(keys).bit_length(), "I"), room)
    return room._replace(keys=keys[:entries], firsts=firsts[:entries], counts=counts[:entries])


@routine
def first_eight(text: Buffer, start: int, end: int) -> Any:
    """Read up to eight bytes as one number. It compiles to a single load, which may read past `end`."""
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
def absorb(key: Any, number: Any) -> Any:
    """Add a number to a hash. It mixes twice, so that a change in the next number cannot cancel this one."""
    return mix(mix(key, number), 0)


@Kernel
def _hash_spans(text: Buffer, spans: Buffer, seed: Any, keys: Buffer) -> None:
    for i in range(len(keys)):
        start, end, kind = spans[3 * i] + 0, spans[3 * i + 1] + 0, spans[3 * i + 2] + 0
        key = absorb(seed * np.uint64(end - start << 4 | kind << 1 | 1), first_eight(text, start, end))
        at = start + 8
        while at < end - 8:
            key, at = absorb(key, first_eight(text, at, end)), at + 8
        # Nearly all words end within these bytes, so the loop above is rarely mispredicted.
        keys[i] = absorb(key, first_eight(text, max(start, end - 8), end))


@Kernel
def _count(spans: Buffer, slots: Buffer, room: TermCounts) -> int:
    """Fill `room`, and return the number of entries. `room.keys` starts with a key for each span.

    A slot holds an entry plus one. It counts as free once the text of that entry has ended.
    """
    mask = np.uint64(len(slots) - 1)
    text = entries = tokens = words = first_entry = first_token = 0
    for span in range(len(room.keys)):
        key, kind = room.keys[span], spans[3 * span + 2]
        if kind == FIELD_END:
            room.text_entries[text], room.text_tokens[text] = entries - first_entry, tokens - first_token
            room.text_words[text] = words
            text, words, first_entry, first_token = text + 1, 0, entries, tokens
            continue
        slot = key & mask
        while slots[slot] > first_entry and room.keys[slots[slot] - 1] != key:
            slot = slot + np.uint64(1) & mask
        entry = slots[slot] - 1
        if entry < first_entry:
            entry, entries = entries, entries + 1
            slots[slot] = entries
            room.keys[entry], room.firsts[entry], room.counts[entry] = key, span, 0
        room.counts[entry] += 1
        room.tokens[tokens] = entry
        tokens += 1
        words += kind < PART
    return entries
