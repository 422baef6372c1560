"""Detects an import's format from its first bytes, and reads its records."""

import gzip
import io
import json
import re
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from search.errors import TseError
from tse_spider.exchange.formats.cs50 import MARKER, is_page_directory, read_cs50
from tse_spider.exchange.formats.jsonl import read_jsonl
from tse_spider.exchange.formats.numbered import TABLE
from tse_spider.exchange.formats.warc.framing import GZIP_MAGIC
from tse_spider.exchange.formats.warc.reader import read_warc
from tse_spider.exchange.records import BadRecord, Record

STANDARD_INPUT = Path("-")
_SNIFFED_BYTES = 4096
_JSON_LINE = re.compile(r'(?:^|[\r\n])\x1e?[ \t]*\{[ \t]*"')


def records_in(path: Path) -> Iterator[Record]:
    """Raises at once for an unknown format. The records are then read lazily."""
    if path == STANDARD_INPUT:
        return _piped_records("standard input", Path("/dev/stdin"))
    if path.is_fifo() or path.is_char_device():
        return _piped_records(str(path), path)
    if path.is_dir():
        if (path / TABLE).exists():
            raise TseError(f"{path} is a `pages` export, which is not read back; export as warc instead")
        if not is_page_directory(path):
            raise TseError(f"{path} is not a CS50 page directory: it has no {MARKER} file")
        return read_cs50(path)
    opening = _opening(path)
    if opening.lstrip().startswith(b"WARC/") or path.name.lower().endswith((".warc", ".warc.gz")):
        return _warc_records(path)
    text = opening.decode(json.detect_encoding(opening), "replace").strip()
    if text.startswith("[") or text.partition("\n")[0].strip() == "{":
        raise TseError(f"{path} is JSON, but not one object a line; `jq -c '.[]? // .'` converts it")
    if not text:
        raise TseError(f"{path} is empty")
    if path.suffix.lower() not in (".jsonl", ".ndjson") and not _JSON_LINE.search(text):
        raise TseError(f"{path} is not a WARC file, JSON Lines or a CS50 page directory")
    return _jsonl_records(path)


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        opening = file.read(_SNIFFED_BYTES)
    try:
        return zlib.decompressobj(wbits=zlib.MAX_WBITS | 16).decompress(opening, _SNIFFED_BYTES)
    except zlib.error:
        return opening


def _warc_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        yield from read_warc(str(path), file)


def _jsonl_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        yield from read_jsonl(str(path), _unzipped(file), path.stat().st_mtime)


def _piped_records(name: str, path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        stream = _unzipped(file)
        try:
            is_warc = stream.peek(_SNIFFED_BYTES).startswith(b"WARC/")
            yield from read_warc(name, stream) if is_warc else read_jsonl(name, stream, time.time())
        except (EOFError, zlib.error, gzip.BadGzipFile):  # a pipe cannot be searched for the next member
            yield BadRecord(name, "the compressed data is damaged or cut short; the rest was not read")


def _unzipped(file: io.BufferedReader) -> io.BufferedReader:
    """The decompressed stream. It gets no second buffer, which would lose good data at a damaged place."""
    is_zipped = file.peek(3).startswith(GZIP_MAGIC)
    return cast(io.BufferedReader, gzip.GzipFile(fileobj=file)) if is_zipped else file
