"""Lets Whoosh read our segments. Commits pickle `TseCodec`, so its path is part of the format."""

import copy
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from whoosh.codec.base import Codec, FieldCursor, PerDocumentReader, TermsReader
from whoosh.codec.whoosh3 import W3Segment
from whoosh.filedb.filestore import RamStorage
from whoosh.index import TOC
from whoosh.matching import ListMatcher, Matcher
from whoosh.reading import TermInfo, TermNotFound

from search.analysis.stemming import DEFAULT_STEMMER
from search.analysis.tokens import utf8
from search.index.arrayfile import offsets_from
from search.index.commit import SegmentCommit, open_segment
from search.index.fields import FIELD_COUNT, LINK_FIELDS, NAMES, STEMMER_FACET
from search.index.manifest import FORMAT, INDEX_NAME, SegmentEntry, toc_path
from search.index.migrations import convert_temporarily
from search.index.packed import pack
from search.index.postings import Postings, for_kernels, full_counts, term_at
from search.index.reading import facet_counts, positions_of, postings_of, terms_with
from search.index.schema import schema_for
from search.index.segment import Segment
from search.index.writing.term_sort import TermList

_INDEXED = sorted([*NAMES, "url"])
_urls: WeakKeyDictionary[Segment, Postings] = WeakKeyDictionary()


def table_of_contents(generation: int, segments: Sequence[SegmentCommit]) -> bytes:
    """Encode a commit as Whoosh's table of contents."""
    stemmers, whoosh_segments = Counter({DEFAULT_STEMMER: 0}), []
    for committed in segments:
        stemmers.update(facet_counts(committed.segment.kernel_postings, STEMMER_FACET, committed.live()))
        codec, segment = TseCodec(committed.links.path.name, FORMAT), committed.segment
        name = segment.name.removeprefix(f"{INDEX_NAME}_")
        whoosh_segments.append(W3Segment(codec, INDEX_NAME, segment.page_count, name, set(committed.deleted)))
    storage = RamStorage()
    TOC(schema_for(stemmers.most_common(1)[0][0]), whoosh_segments, generation).write(storage, INDEX_NAME)
    return bytes(storage.files[toc_path(Path(), generation).name])


class TseCodec(Codec):  # type: ignore[misc]
    """A read-only Whoosh codec. IndexWriter does the writing."""

    def __init__(self, links: str, version: int = 1) -> None:
        self.links, self.version = links, version  # format 1 pickled no version

    def __reduce__(self) -> tuple[Any, ...]:
        return TseCodec, (self.links, self.version)

    def terms_reader(self, storage: Any, segment: W3Segment) -> "_Terms":
        return _Terms(self._open(storage, segment))

    def per_document_reader(self, storage: Any, segment: W3Segment) -> "_Pages":
        return _Pages(self._open(storage, segment), segment)

    def _open(self, storage: Any, segment: W3Segment) -> SegmentCommit:
        if "_committed" not in vars(self):
            folder, entry = Path(storage.folder), SegmentEntry(segment.segment_id(), self.links)
            if self.version < FORMAT:  # Whoosh has read the old commit, so that must stay in place
                self._committed = convert_temporarily(folder, self.version, entry)
            else:
                self._committed = open_segment(folder, entry)
        return self._committed


def _holder(committed: SegmentCommit, fieldname: str) -> tuple[Postings, int]:
    if fieldname == "url":
        return _url_postings(committed.segment), 0
    field = NAMES.index(fieldname)
    return (committed.links if field in LINK_FIELDS else committed.segment).kernel_postings, field


def _url_postings(segment: Segment) -> Postings:
    """The `url` field, which no file holds. It is made from the stored URLs when Whoosh first asks."""
    if segment not in _urls:
        urls = np.array([utf8(segment.doc_meta(page)[0]) for page in range(segment.page_count)], object)
        distinct, counts = np.unique(urls, return_counts=True)
        terms = TermList.of(distinct.tolist())
        postings = Postings.empty(len(urls))._replace(
            field_starts=np.array([0, terms.size]),
            term_starts=pack(terms.starts),
            term_text=terms.text,
            posting_starts=pack(offsets_from(counts)),
            pages=np.argsort(urls, kind="stable"),
            counts=np.ones(len(urls), "B"),
        )
        _urls[segment] = for_kernels(postings)
    return _urls[segment]


def _lengths(committed: SegmentCommit, fieldname: str) -> Sequence[int]:
    if fieldname not in NAMES:
        return bytes(committed.segment.page_count)
    postings, field = _holder(committed, fieldname)
    count = len(postings.lengths) // FIELD_COUNT
    return postings.lengths[field * count : (field + 1) * count]  # type: ignore[no-any-return]


class _Matcher(ListMatcher):  # type: ignore[misc]
    def __init__(self, postings: Postings, span: range, has_positions: bool, **options: Any) -> None:
        counts = full_counts(postings, span.start, span.stop).tolist()
        super().__init__(postings.pages[span.start : span.stop].tolist(), counts, **options)
        self._postings, self._span, self._has_positions = postings, span, has_positions

    def value(self) -> bytes:
        if not self._has_positions:
            return int(self.weight()).to_bytes(4)
        return bytes(self._format.encode(list(positions_of(self._postings, self._span[self._i]))))

    def copy(self) -> "_Matcher":
        return copy.copy(self)

    def all_items(self) -> Iterator[tuple[int, bytes]]:
        yield from Matcher.all_items(self)

    def supports_block_quality(self) -> bool:
        return False

    def max_quality(self) -> float:
        """Give no upper bound, so that Whoosh skips no page and a search with a limit is exact."""
        return math.inf


class _Cursor(FieldCursor):  # type: ignore[misc]
    def __init__(self, committed: SegmentCommit, fieldname: str) -> None:
        self._committed, self._fieldname = committed, fieldname
        self._postings, self._field = _holder(committed, fieldname)
        self.first()

    def first(self) -> str | None:
        return self.find("")

    def find(self, string: str | bytes) -> str | None:
        text = string.encode() if isinstance(string, str) else string
        self._term = terms_with(self._postings, self._field, text, as_prefix=False).start
        return self.text()

    def next(self) -> str | None:
        self._term += 1
        return self.text()

    def is_valid(self) -> bool:
        return bool(self._term < self._postings.field_starts[self._field + 1])

    def text(self) -> str | None:
        return term_at(self._postings, self._term).decode() if self.is_valid() else None

    def term_info(self) -> TermInfo | None:
        text = self.text()
        return None if text is None else _Terms(self._committed).term_info(self._fieldname, text.encode())


class _Terms(TermsReader):  # type: ignore[misc]
    def __init__(self, committed: SegmentCommit) -> None:
        self._committed = committed

    def _span(self, fieldname: str, text: bytes) -> range:
        if fieldname in _INDEXED:
            postings, field = _holder(self._committed, fieldname)
            for term in terms_with(postings, field, text, as_prefix=False):
                return postings_of(postings, term)
        return range(0)

    def __contains__(self, term: tuple[str, bytes]) -> bool:
        return bool(self._span(*term))

    def indexed_field_names(self) -> list[str]:
        return _INDEXED

    def cursor(self, fieldname: str, fieldobj: object) -> _Cursor:
        return _Cursor(self._committed, fieldname)

    def terms(self) -> Iterator[tuple[str, bytes]]:
        return self.terms_from("", b"")

    def terms_from(self, fieldname: str, prefix: bytes) -> Iterator[tuple[str, bytes]]:
        for name in (name for name in _INDEXED if name >= fieldname):
            postings, field = _holder(self._committed, name)
            first = terms_with(postings, field, prefix if name == fieldname else b"", as_prefix=False).start
            for term in range(first, postings.field_starts[field + 1]):
                yield name, term_at(postings, term)

    def items(self) -> Iterator[tuple[tuple[str, bytes], TermInfo]]:
        return self.items_from("", b"")

    def items_from(self, fieldname: str, prefix: bytes) -> Iterator[tuple[tuple[str, bytes], TermInfo]]:
        return ((term, self.term_info(*term)) for term in self.terms_from(fieldname, prefix))

    def term_info(self, fieldname: str, text: bytes) -> TermInfo:
        span = self._span(fieldname, text)
        if not span:
            raise KeyError(text)
        postings, _ = _holder(self._committed, fieldname)
        counts = full_counts(postings, span.start, span.stop).tolist()
        lengths, pages = _lengths(self._committed, fieldname), postings.pages[span.start : span.stop]
        seen = [lengths[page] for page in pages]
        return TermInfo(sum(counts), len(span), min(seen), max(seen), max(counts), pages[0], pages[-1])

    def doc_frequency(self, fieldname: str, text: bytes) -> int:
        return len(self._span(fieldname, text))

    def matcher(self, fieldname: str, text: bytes, format_: Any, scorer: Any = None) -> _Matcher:
        span = self._span(fieldname, text)
        if not span:
            raise TermNotFound(f"{fieldname}:{text!r}")
        postings, _ = _holder(self._committed, fieldname)
        has_positions = fieldname not in ("exact", "url")
        return _Matcher(postings, span, has_positions, format=format_, scorer=scorer, term=(fieldname, text))


class _Pages(PerDocumentReader):  # type: ignore[misc]
    def __init__(self, committed: SegmentCommit, segment: W3Segment) -> None:
        self._committed = committed
        # Whoosh's segment knows the deletions, including those of a Whoosh writer at work.
        self.doc_count, self.doc_count_all = segment.doc_count, segment.doc_count_all
        self.has_deletions, self.is_deleted = segment.has_deletions, segment.is_deleted
        self.deleted_docs = segment.deleted_docs

    def doc_field_length(self, docnum: int, fieldname: str, default: int = 0) -> int:
        return _lengths(self._committed, fieldname)[docnum] or default

    def field_length(self, fieldname: str) -> int:
        return sum(_lengths(self._committed, fieldname))

    def min_field_length(self, fieldname: str) -> int:
        return min(_lengths(self._committed, fieldname))

    def max_field_length(self, fieldname: str) -> int:
        return max(_lengths(self._committed, fieldname))

    def stored_fields(self, docnum: int) -> dict[str, str]:
        document = self._committed.segment.document(docnum)
        return {"url": document.url, "title": document.title, "body": document.text}
