"""Copies an index into Whoosh's stock format, which needs nothing but Whoosh.

The stored text is indexed again with Whoosh's own analyzer. The result equals that of Whoosh's writer, but is
made faster: each distinct word is analysed once, and the postings are sorted in bulk.
"""

import re
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from whoosh.analysis import StemmingAnalyzer
from whoosh.codec.whoosh3 import W3Codec
from whoosh.fields import ID, TEXT, Schema
from whoosh.filedb.filestore import FileStorage
from whoosh.index import TOC

from search.analysis.characters import UNSPACED_SCRIPTS
from search.document import Document
from search.errors import TseError
from search.index.arrayfile import Array, offsets_from
from search.index.manifest import INDEX_NAME
from search.index.opening import open_index

SEGMENT_WEIGHT = 5_000_000  # in words; it bounds memory
_PAGE_WEIGHT = 50  # a page's URL and lengths take as much memory as this many words

_UNSPACED = "".join(f"{chr(script[0])}-{chr(script[-1])}" for script in UNSPACED_SCRIPTS)
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[^\W_]")  # without spaces, each character is a word


def stock_schema() -> Schema:
    """A schema with no stop words, in which `os.path` and 東京 are searched as phrases."""
    analyzer = StemmingAnalyzer(_WORD, stoplist=None, cachesize=None)
    return Schema(
        url=ID(stored=True, unique=True),
        title=TEXT(analyzer, stored=True, multitoken_query="phrase"),
        body=TEXT(analyzer, stored=True, multitoken_query="phrase"),
    )


def export_stock(index_dir: Path, target_dir: Path) -> None:
    """Export to an empty or missing folder. It becomes an index only when the copy is complete."""
    sources = open_index(index_dir)[1]
    target_dir.mkdir(parents=True, exist_ok=True)
    if any(target_dir.iterdir()):
        raise TseError(f"{target_dir} is not empty; name another directory")
    documents = (each.segment.document(int(at)) for each in sources for at in np.flatnonzero(each.live()))
    storage, schema = FileStorage(str(target_dir)), stock_schema()
    segments = [_write_segment(storage, schema, chain([first], documents)) for first in documents]
    storage.temp_storage(f"{INDEX_NAME}.tmp").destroy()  # the codec leaves it behind
    TOC(schema, segments, 0).write(storage, INDEX_NAME)


def _write_segment(storage: FileStorage, schema: Schema, documents: Iterator[Document]) -> Any:
    """Write one segment, taking documents until it is full."""
    codec = W3Codec()
    segment = codec.new_segment(storage, INDEX_NAME)
    pages = codec.per_document_writer(storage, segment)
    body, title = _TextField(schema["body"]), _TextField(schema["title"])
    urls: list[str] = []
    for page, document in enumerate(documents):
        pages.start_doc(page)
        for name, field, text in (("body", body, document.text), ("title", title, document.title)):
            pages.add_field(name, schema[name], text, field.add(text))
        pages.add_field("url", schema["url"], document.url, 0)
        pages.finish_doc()
        urls.append(document.url)
        if len(body.words) + len(title.words) + _PAGE_WEIGHT * len(urls) >= SEGMENT_WEIGHT:
            break
    pages.close()
    segment.set_doc_count(len(urls))

    terms = codec.field_writer(storage, segment)
    body.write(terms, "body")
    title.write(terms, "title")
    by_url = sorted((url.encode(), page) for page, url in enumerate(urls))
    terms.add_postings(schema, None, (("url", url, page, 1.0, b"") for url, page in by_url))
    terms.close()
    return segment


class _TextField:
    """One field of a segment's pages, as the numbers of its words."""

    def __init__(self, field_type: TEXT) -> None:
        self._type = field_type
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._lengths: list[int] = []
        self.words = array("i")

    def add(self, text: str) -> int:
        """Add the next page's text, and return its length in words."""
        words = _WORD.findall(text)
        self.words.extend(map(self._numbers.__getitem__, words))
        self._lengths.append(len(words))
        return len(words)

    def write(self, writer: Any, name: str) -> None:
        encode, lengths = self._type.format.encode, self._lengths
        writer.start_field(name, self._type)
        for term, postings in self._inverted():
            writer.start_term(term.encode())
            for page, positions in postings:
                writer.add(page, float(len(positions)), encode(positions), lengths[page])
            writer.finish_term()
        writer.finish_field()

    def _inverted(self) -> Iterator[tuple[str, Iterator[tuple[int, list[int]]]]]:
        """Each term in order, with its pages and its positions in them."""
        stems = list(self._type.process_text(" ".join(self._numbers)))
        ranks = {term: rank for rank, term in enumerate(sorted(set(stems)))}
        terms = np.array([ranks[term] for term in stems], "i")[np.asarray(self.words)]
        term_starts = offsets_from(np.bincount(terms)).tolist()
        places = np.argsort(terms, kind="stable").astype("i")
        pages = np.repeat(np.arange(len(self._lengths), dtype="i"), self._lengths)[places]
        positions = places - offsets_from(self._lengths)[pages]
        for term, (start, end) in zip(ranks, pairwise(term_starts), strict=True):
            yield term, _by_page(pages[start:end], positions[start:end])


def _by_page(pages: Array, positions: Array) -> Iterator[tuple[int, list[int]]]:
    page_list, position_list = pages.tolist(), positions.tolist()
    start = 0
    while start < len(page_list):
        end = bisect_right(page_list, page_list[start], start)
        yield page_list[start], position_list[start:end]
        start = end
