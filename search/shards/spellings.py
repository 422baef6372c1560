"""Reads from the stored text how pages spell a term, since the index keeps no case and no accents."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from search.analysis.folding import fold
from search.analysis.tokens import tokens_of, utf8
from search.executor.shard import SAMPLED_PAGES, SHORT_PAGE, SpellingSample
from search.index.fields import EXACT
from search.index.stored_fields import ENTRY_END, HEADING_END
from search.results import Span
from search.shards.segment_reader import SegmentReader
from search.shards.vocabulary import pages_holding

_SAMPLED_PLACES = 8  # in one page
_MAX_PIECE = 400  # bytes without a space that are read

_AS_LINES = bytes.maketrans(HEADING_END + ENTRY_END, b"\n\n")
_MID_SENTENCE = re.compile(rb"\b[a-z]+ \Z")


def sample_spellings(readers: Sequence[SegmentReader], form: bytes, safe: bool) -> list[SpellingSample]:
    """The spellings in the shortest pages that hold a word or an identifier."""
    shortest = sorted(
        (length, key, number, page)
        for number, reader in enumerate(readers)
        for length, key, page in _shortest_pages(reader, form, safe)
    )
    return [
        (length, key, list(_spellings_in(_text_of(readers[number], page), form)))
        for place, (length, key, number, page) in enumerate(shortest[:SAMPLED_PAGES])
        if place == 0 or length <= SHORT_PAGE
    ]


def _shortest_pages(reader: SegmentReader, form: bytes, safe: bool) -> Iterator[tuple[int, int, int]]:
    segment = reader.segment
    pages = pages_holding(reader, EXACT, form)
    pages = pages[reader.shown(safe)[pages]]
    lengths, keys = segment.postings.lengths[EXACT * segment.page_count :][pages], segment.columns.keys[pages]
    shortest = np.lexsort((keys, lengths))[:SAMPLED_PAGES]
    return zip(lengths[shortest].tolist(), keys[shortest].tolist(), pages[shortest].tolist(), strict=True)


def _text_of(reader: SegmentReader, page: int) -> bytes:
    stored = reader.segment.stored_fields(page)
    parts = (stored.body, utf8(reader.segment.doc_meta(page)[1]), *stored[:3])
    return b"\n".join(parts).translate(_AS_LINES)


def _spellings_in(text: bytes, form: bytes) -> Iterator[tuple[str, bool]]:
    found = _whole_words(text.lower(), form)
    places = [(start, start + len(form)) for start in islice(found, _SAMPLED_PLACES)]
    for start, end in places or islice(_places_with_accents(text, form), _SAMPLED_PLACES):
        yield (
            text[start:end].decode(errors="ignore"),
            bool(_MID_SENTENCE.search(text, max(start - 32, 0), start)),
        )


def _whole_words(text: bytes, form: bytes) -> Iterator[int]:
    start = -1
    while (start := text.find(form, start + 1)) >= 0:
        if not (
            text[start - 1 : start].isalnum() or text[start + len(form) : start + len(form) + 1].isalnum()
        ):
            yield start


def _places_with_accents(text: bytes, form: bytes) -> Iterator[Span]:
    """Folding keeps newlines, so with one for each space a match's line tells where it was."""
    lines = text.replace(b" ", b"\n")
    folded, pieces = fold(lines.decode(errors="replace")).encode(), lines.split(b"\n")
    line = offset = done = 0
    for start in _whole_words(folded, form):
        later = line + folded.count(b"\n", done, start)
        line, offset, done = later, offset + sum(map(len, pieces[line:later])) + later - line, start
        piece = pieces[line][:_MAX_PIECE].decode(errors="ignore").encode()
        yield from (
            (offset + low, offset + high) for low, high, _, token in tokens_of(piece) if token == form
        )
