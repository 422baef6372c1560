"""The page directory and the index file of Dartmouth's Tiny Search Engine.

A page file holds its URL, its depth and its bytes. A line of the index is `word page count page count ...`.
"""

import heapq
import os
import re
import string
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import IO

from tse_spider.exchange.records import MAX_RECORD_BYTES, TOO_LARGE, BadRecord, Capture, Record, depth_in
from tse_spider.exchange.rendition import rendition
from tse_spider.extract import filetype_of
from tse_spider.store.pages import Original, StoredPage
from tse_spider.urls import canonical

MARKER = ".crawler"
RUN_POSTINGS = 2_000_000  # held in memory before they are spilled to a temporary file

_PAGE_NAME = re.compile(r"[1-9][0-9]{0,17}")
_TAG = re.compile(rb"<[^>]*>?")
_SHORTEST_WORD = 3
_LETTERS_ONLY = bytes(ord(chr(b).lower()) if chr(b) in string.ascii_letters else ord(" ") for b in range(256))


def is_page_directory(path: Path) -> bool:
    return (path / MARKER).exists() or (path / "1").is_file()


def read_cs50(directory: Path) -> Iterator[Record]:
    with os.scandir(directory) as entries:
        numbers = sorted(int(entry.name) for entry in entries if _PAGE_NAME.fullmatch(entry.name))
    for number in numbers:
        path = directory / str(number)
        try:
            yield _page_in(path)
        except OSError as error:
            yield BadRecord(str(path), error.strerror or "cannot be read")


def _page_in(path: Path) -> Record:
    status = path.stat()
    if status.st_size > MAX_RECORD_BYTES:
        return BadRecord(str(path), f"the file is {TOO_LARGE}")
    first, _, rest = path.read_bytes().partition(b"\n")
    second, _, body = rest.partition(b"\n")
    url, depth = canonical(first.decode("utf-8-sig", "replace")), depth_in(second.decode("latin-1"))
    if url is None:
        return BadRecord(f"{path}, line 1", "not an http or https URL")
    if depth is None:
        return BadRecord(f"{path}, line 2", "not a depth")
    return Capture(url, Original(body, [("Content-Type", _type(url, body))], status.st_mtime), depth)


def _type(url: str, body: bytes) -> str:
    """The format keeps no headers."""
    if body.startswith(b"%PDF-"):
        return "application/pdf"
    return "text/plain" if filetype_of(url, "") in ("txt", "md") else "text/html"


def write_cs50(pages: Iterable[StoredPage], directory: Path) -> int:
    (directory / MARKER).touch()
    number = 0
    for number, page in enumerate(pages, start=1):
        (directory / str(number)).write_bytes(f"{page.item.url}\n{page.item.depth}\n".encode() + _bytes(page))
    return number


def _bytes(page: StoredPage) -> bytes:
    """The course's programs read text, so a PDF is written as HTML."""
    return rendition(page.item) if page.item.filetype == "pdf" else page.original.body


def write_cs50_index(pages: Iterable[StoredPage], output: IO[bytes]) -> int:
    """Words come in order. Runs of pages are inverted in memory, spilled, and merged."""
    postings: defaultdict[bytes, bytearray] = defaultdict(bytearray)
    number = held = 0
    with ExitStack() as files:
        runs: list[Iterable[bytes]] = []
        for number, page in enumerate(pages, start=1):
            counts = Counter(_TAG.sub(b" ", _bytes(page)).translate(_LETTERS_ONLY).split())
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
