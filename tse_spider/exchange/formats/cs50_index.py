"""The index file of Dartmouth's Tiny Search Engine. A line is `word page count page count ...`."""

import heapq
import re
import string
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from typing import IO

from tse_spider.exchange.formats.cs50 import page_bytes
from tse_spider.store.pages import StoredPage

RUN_POSTINGS = 2_000_000  # held in memory before they are spilled to a temporary file

_TAG = re.compile(rb"<[^>]*>?")
_SHORTEST_WORD = 3
_LETTERS_ONLY = bytes(ord(chr(b).lower()) if chr(b) in string.ascii_letters else ord(" ") for b in range(256))


def write_cs50_index(pages: Iterable[StoredPage], output: IO[bytes]) -> int:
    """Words come in order. Runs of pages are inverted in memory, spilled, and merged."""
    postings: defaultdict[bytes, bytearray] = defaultdict(bytearray)
    number = held = 0
    with ExitStack() as files:
        runs: list[Iterable[bytes]] = []
        for number, page in enumerate(pages, start=1):
            counts = Counter(_TAG.sub(b" ", page_bytes(page)).translate(_LETTERS_ONLY).split())
            for word, count in counts.items():
                postings[word] += b" %d %d" % (number, count)
            if (held := held + len(counts)) >= RUN_POSTINGS:
                run = files.enter_context(tempfile.TemporaryFile())
                run.writelines(_lines(postings))
                run.seek(0)
                runs.append(run)
                postings.clear()
                held = 0
        _merge([*runs, _lines(postings)], output)
    return number


def _lines(postings: dict[bytes, bytearray]) -> Iterator[bytes]:
    return (word + postings[word] + b"\n" for word in sorted(postings) if len(word) >= _SHORTEST_WORD)


def _merge(runs: list[Iterable[bytes]], output: IO[bytes]) -> None:
    for word, lines in groupby(heapq.merge(*runs, key=_word), key=_word):
        output.write(word)
        output.writelines(line[len(word) : -1] for line in lines)
        output.write(b"\n")


def _word(line: bytes) -> bytes:
    return line[: line.index(b" ")]
