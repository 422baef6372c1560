"""Reads from the stored text how pages spell a term, since the index keeps no case and no accents."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from search.analysis.folding import fold
from search.analysis.tokens import tokens_of, utf8
from search.executor.shard import SAMPLED_PAGES, SpellingSample
from search.index.fields import EXACT
from search.shards.segment_reader import SegmentReader
from search.shards.vocabulary import pages_holding

_SAMPLED_PLACES = 8  # in one page
_MAX_PIECE = 400  # bytes without a space that are read

_AS_LINES = bytes.maketrans(b" \t", b"\n\n")


def sample_spellings(readers: Sequence[SegmentReader], form: bytes, safe: bool) -> list[SpellingSample]:
    """The spellings in the shortest pages that hold a word or an identifier."""
    shortest = sorted(
        (length, key, number, page)
        for number, reader in enumerate(readers)
        for length, key, page in _shortest_pages(reader, form, safe)
    )
    return [
        (length, key, list(_spellings_in(_text_of(readers[number], page), form)))
        for length, key, number, page in shortest[:SAMPLED_PAGES]
    ]


def _shortest_pages(reader: SegmentReader, form: bytes, safe: bool) -> Iterator[tuple[int, int, int]]:
    segment = reader.segment
    pages = pages_holding(reader, EXACT, form)
    pages = pages[reader.shown(safe)[pages]]
    lengths, keys = segment.postings.lengths[EXACT * segment.page_count :][pages], segment.columns.keys[pages]
    shortest = np.lexsort((keys, lengths))[:SAMPLED_PAGES]
    return zip(lengths[shortest].tolist(), keys[shortest].tolist(), pages[shortest].tolist(), strict=True)


def _text_of(reader: SegmentReader, page: int) -> bytes:
    document = reader.segment.document(page)
    parts = (document.text, document.title, document.description, document.keywords, document.alt_text)
    return utf8("\n".join(parts))


def _spellings_in(text: bytes, form: bytes) -> Iterator[tuple[str, bool]]:
    """Folding keeps newlines, so with one for each space a match's line tells where it was."""
    lines = text.translate(_AS_LINES)
    folded = lines.lower()
    whole = re.compile(rb"%b(?![a-z\d])(?<![a-z\d]%b)" % (re.escape(form), re.escape(form)))
    if not whole.search(folded):
        folded = fold(lines.decode()).encode()
    pieces = lines.split(b"\n")
    line = done = 0
    for _, match in zip(range(_SAMPLED_PLACES), whole.finditer(folded), strict=False):
        line, done = line + folded.count(b"\n", done, match.start()), match.start()
        piece = pieces[line][:_MAX_PIECE].decode(errors="ignore").encode()
        before = pieces[line - 1].decode() if line else ""
        is_inside = before.isalpha() and before.islower() and b" ".join(pieces[line - 1 : line + 1]) in text
        for start, end, _, token in tokens_of(piece):
            if token == form:
                yield piece[start:end].decode(), is_inside
                break
