"""Scans each page's body for the word offsets and breaks that snippets need, and for its MinHash sketch."""

from typing import Final, NamedTuple

import numpy as np

from search.analysis.tokenizer import FIELD_END, HEADING_END_BYTE, WORD
from search.index.arrayfile import Array
from search.index.columns import SKETCH_BYTES, WORDS_PER_OFFSET
from search.index.writing.term_counts import first_eight, mix
from search.jit import Buffer, Kernel

MIN_SKETCHED_WORDS = 24  # a shorter page is never a near-duplicate
_NO_TRIPLE = 1 << 62
_BIN_SHIFT: Final = 57 - SKETCH_BYTES.bit_length()  # a triple's hash has 56 bits


class BodyScan(NamedTuple):
    """See `Columns`. A sketch is a one-permutation MinHash: each triple of words hashes to one of
    SKETCH_BYTES bins, and a bin keeps one byte of its least hash, or zero if it stays empty.
    """

    word_offsets: Buffer
    word_offset_counts: Buffer
    breaks: Buffer
    break_counts: Buffer
    sketches: Buffer


def scan_bodies(text: Array, spans: Array, pages: int, body: int, columns: int) -> BodyScan:
    """Scan a batch. Each page has `columns` fields, and field number `body` is its body."""
    words = np.zeros(pages, "i")
    room = BodyScan(
        word_offsets=np.empty(len(spans) // 3 // WORDS_PER_OFFSET + pages, "i"),
        word_offset_counts=np.zeros(pages, "i"),
        breaks=np.empty(np.count_nonzero(text >= HEADING_END_BYTE), "i"),
        break_counts=np.zeros(pages, "i"),
        sketches=np.full((pages, SKETCH_BYTES), _NO_TRIPLE, "q"),
    )
    _scan(text, spans, body, columns, room, words)
    sketched = (room.sketches != _NO_TRIPLE) & (words >= MIN_SKETCHED_WORDS)[:, None]
    return room._replace(
        word_offsets=room.word_offsets[: room.word_offset_counts.sum()],
        breaks=room.breaks[: room.break_counts.sum()],
        sketches=((room.sketches % 255 + 1) * sketched).reshape(-1),
    )


@Kernel
def _scan(text: Buffer, spans: Buffer, body: int, columns: int, room: BodyScan, words: Buffer) -> None:
    page = column = field_start = position = word_offsets = breaks = passed = 0
    previous = pair = np.uint64(0)
    for i in range(0, len(spans), 3):
        start, end, kind = spans[i] + 0, spans[i + 1] + 0, spans[i + 2]
        while passed < start:  # the bytes between spans
            if text[passed] >= HEADING_END_BYTE and column == body:
                room.breaks[breaks] = position
                room.break_counts[page] += 1
                breaks += 1
            passed += 1
        passed = max(passed, end)
        if kind == WORD and column == body:
            if position % WORDS_PER_OFFSET == 0:
                room.word_offsets[word_offsets] = start - field_start
                room.word_offset_counts[page] += 1
                word_offsets += 1
            position += 1
            word = first_eight(text, start, end)
            triple = int(np.int64(mix(pair, word) >> np.uint64(8)))
            previous, pair = mix(np.uint64(1), word), mix(previous, word)
            room.sketches[page, triple >> _BIN_SHIFT] = min(room.sketches[page, triple >> _BIN_SHIFT], triple)
        elif kind == FIELD_END:
            column, field_start = column + 1, end
            if column == columns:
                words[page] = position
                page, column, position = page + 1, 0, 0
                previous = pair = np.uint64(0)
