"""Searches every file of a data directory for some words, in plain and in compressed form."""

import re
import sqlite3
from contextlib import closing, suppress
from itertools import count

import zstandard

from search import Searcher
from tse_spider.cluster.partitioner import shard_of

# Two sites that different shards own.
A, B = (next(url for n in count() if shard_of(url := f"http://h{n}.test/", 2) == shard) for shard in (0, 1))


def found(data, query):
    with Searcher(data) as searcher:
        return {hit.url for hit in searcher.search(query, fold=False).hits}


def files_with(data, word):
    paths = [path for path in data.rglob("*") if path.is_file()]
    return {
        str(path.relative_to(data))
        for path in paths
        if path.exists() and any(word.encode() in text for text in _texts(path))
    }


def _texts(path):
    pieces = [path.read_bytes()]
    if path.suffix == ".sqlite":  # a long value is split over pages of the file
        with closing(sqlite3.connect(path)) as db:
            for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                rows = db.execute(f"SELECT * FROM {table}")
                pieces += [value for row in rows for value in row if isinstance(value, bytes)]
    for piece in pieces:
        yield piece
        for frame in re.finditer(re.escape(zstandard.FRAME_HEADER), piece):
            with suppress(zstandard.ZstdError):
                yield zstandard.ZstdDecompressor().decompressobj().decompress(piece[frame.start() :])
