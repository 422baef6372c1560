"""Byte-pair encoding of the English words in a text, with the vocabulary of the static model.

Only runs of ASCII letters count, in lower case, and `camelCase` is two words. The `tokenizers` library gives
the same tokens for such words, but loading it and its rules takes longer than a whole `tse search`.
"""

import threading
from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, Final, NamedTuple

import numpy as np

from search.jit import Buffer, Kernel, forward, routine

WORD_START: Final = 96  # stands for the "▁" that begins a word. It is the byte before "a".
_MAX_LETTERS: Final = 24  # a longer run is no word
_MAX_TOKENS: Final = 7  # of a word; the rest are dropped
_ENTRY: Final = _MAX_TOKENS + 1
_NO_TOKEN: Final = 1 << 30
_HASH_BASE: Final = 131
_HASH_MASK: Final = (1 << 55) - 1  # so that no product overflows, compiled or interpreted
_CACHE_MASK: Final = (1 << 15) - 1
_STEPS_PER_BYTE = 3


class Subwords(NamedTuple):
    """The tokens in the order of their hashes. A lower id is merged first."""

    hashes: Buffer
    ids: Buffer

    @classmethod
    def read(cls, tokenizer_json: bytes) -> "Subwords":
        """Read a `tokenizer.json` that lists one token on each line, by id. A JSON parser is much slower."""
        start = tokenizer_json.index(b'"vocab": {')
        listed = tokenizer_json[start : tokenizer_json.index(b'"merges": [', start)].replace(b"`", b"?")
        text = np.frombuffer(listed.replace("▁".encode(), bytes([WORD_START])), "B")
        places = np.flatnonzero(text == ord("\n"))[:-2] + len('\n      "')
        ids, hashes, found = np.arange(len(places), dtype="i"), np.zeros(len(places), "q"), []
        while len(ids):  # read one more byte of each token that has had only letters
            byte = text[places]
            found.append((hashes[byte == ord('"')], ids[byte == ord('"')]))
            going = np.flatnonzero((byte >= WORD_START) & (byte <= ord("z")))
            places, ids, hashes = places[going] + 1, ids[going], _hashed(hashes[going], byte[going])
        hashes, ids = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(hashes)
        return cls(hashes[order].data, ids[order].data)


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.buffers = (
            np.zeros(_CACHE_MASK + 1, "q").data,  # the hashes of recent words
            np.zeros((_CACHE_MASK + 1) * _ENTRY, "H").data,  # for each: how many tokens it has, and their ids
            np.zeros(_MAX_LETTERS + 2, "q").data,  # where each token of one word starts
        )


_scratch = _Scratch()


def encode(vocabulary: Subwords, texts: Sequence[bytes]) -> tuple[Buffer, Buffer]:
    """The token ids of all the texts, and where each text's ids end."""
    joined = memoryview(b" ".join([b"", *texts, b""]))
    ends = array("q", accumulate(len(text) + 1 for text in texts))
    tokens = np.empty(2 * len(joined) + _MAX_TOKENS, "H").data
    count = _encode.sized(_STEPS_PER_BYTE * len(joined))(joined, ends, vocabulary, _scratch.buffers, tokens)
    return tokens[:count], ends


@Kernel
def _encode(
    given: Buffer, ends: Buffer, vocabulary: Subwords, scratch: tuple[Buffer, Buffer, Buffer], room: Buffer
) -> int:
    """Write the tokens, and turn `ends` from places in the text into places among them."""
    cached_hashes, entries, bounds = forward(scratch)
    text, tokens = forward((given, room))
    at = count = 0
    for number in range(len(ends)):
        while at < ends[number]:
            start, word = at, WORD_START
            while 65 <= text[at] <= 90 and (at == start or not 97 <= text[at + 1] <= 122):
                at, word = at + 1, _hashed(word, text[at] + 32)
            if at < start + 2:
                while 97 <= text[at] <= 122:
                    at, word = at + 1, _hashed(word, text[at] + 0)
            if at == start:
                at += 1
            elif at - start <= _MAX_LETTERS:
                slot = (word ^ word >> 15) & _CACHE_MASK
                if cached_hashes[slot] != word:
                    cached_hashes[slot] = word
                    _split(text, start - 1, at, vocabulary, bounds, entries[slot * _ENTRY :])
                for token in range(_MAX_TOKENS):  # all of them, since a loop of fixed length is faster
                    tokens[count + token] = entries[slot * _ENTRY + 1 + token]
                count += entries[slot * _ENTRY]
                at += text[at] == 32
        ends[number] = count
    return count


@routine
def _hashed(state: Any, byte: Any) -> Any:
    return state * _HASH_BASE + byte & _HASH_MASK


@routine
def _split(text: Buffer, first: int, end: int, vocabulary: Subwords, bounds: Buffer, entry: Buffer) -> None:
    """Write one word's cache entry. The byte at `first` is before the word, and is read as WORD_START."""
    count = end - first if _token(text, first, first, end, vocabulary) == _NO_TOKEN else 1
    for piece in range(count):
        bounds[piece] = first + piece
    bounds[count] = end
    while count > 1:
        best, place = _NO_TOKEN, 0
        for piece in range(1, count):
            merged = _token(text, first, bounds[piece - 1], bounds[piece + 1], vocabulary)
            if merged < best:
                best, place = merged, piece
        if best == _NO_TOKEN:
            break
        for piece in range(place, count):
            bounds[piece] = bounds[piece + 1]
        count -= 1
    entry[0] = min(count, _MAX_TOKENS)
    for piece in range(entry[0]):
        entry[1 + piece] = _token(text, first, bounds[piece], bounds[piece + 1], vocabulary)


@routine
def _token(text: Buffer, first: int, start: int, end: int, vocabulary: Subwords) -> int:
    wanted = 0
    for at in range(start, end):
        wanted = _hashed(wanted, WORD_START if at == first else text[at] | 32)
    low, size = 0, len(vocabulary.hashes)
    while size > 1:
        low += (size >> 1) * (vocabulary.hashes[low + (size >> 1)] <= wanted)
        size -= size >> 1
    return vocabulary.ids[low] + 0 if vocabulary.hashes[low] == wanted else _NO_TOKEN
