"""Looks through a segment's words and identifiers, for corrections and suggestions."""

from weakref import WeakKeyDictionary

import numpy as np

from search.index.arrayfile import Array, damaged
from search.index.fields import EXACT
from search.index.postings import term_at
from search.index.reading import page_counts, terms_with
from search.index.segment import Segment
from search.shards.segment_reader import SegmentReader

_BYTE_BITS = np.uint64(1) << (np.arange(256, dtype="Q") * 11 // 8 % 64)
_by_length: WeakKeyDictionary[Segment, dict[int, tuple[Array, Array]]] = WeakKeyDictionary()


def forms_from(reader: SegmentReader, prefix: bytes, count: int, counted: Array) -> dict[bytes, int]:
    terms = terms_with(reader.pages, EXACT, prefix, as_prefix=True)
    pages = page_counts(reader.pages, terms, counted)
    most_common = np.argsort(-pages, kind="stable")[:count].tolist()
    return {_form(reader, terms[place]): int(pages[place]) for place in most_common if pages[place]}


def forms_near(reader: SegmentReader, form: bytes, edits: int, safe: bool) -> dict[bytes, int]:
    """Find the forms within some edits. Most are ruled out at once by their length and their set of bytes."""
    from rapidfuzz.distance import OSA

    typed = form.decode()
    reach = edits * max(len(character.encode()) for character in typed)
    signature = np.bitwise_or.reduce(_BYTE_BITS[np.frombuffer(form, "B")])
    shown = reader.shown(safe)
    found = {}
    for length in range(max(len(form) - reach, 1), len(form) + reach + 1):
        terms, signatures = _forms_of_length(reader.segment, length)
        plausible = np.bitwise_count(signatures ^ signature) <= 2 * reach - abs(length - len(form))
        for term in terms[plausible].tolist():
            other = _form(reader, term)
            if OSA.distance(typed, other.decode(), score_cutoff=edits) <= edits:
                found[other] = int(page_counts(reader.pages, range(term, term + 1), shown)[0])
    return {other: pages for other, pages in found.items() if pages}


def _form(reader: SegmentReader, term: int) -> bytes:
    form = term_at(reader.pages, term)
    try:
        form.decode()
    except UnicodeDecodeError as error:
        raise damaged(reader.segment.path, "has a word that is not text") from error
    return form


def _forms_of_length(segment: Segment, length: int) -> tuple[Array, Array]:
    """The terms of EXACT with this length, and a bit set of each one's bytes."""
    known = _by_length.setdefault(segment, {})
    if length not in known:
        postings = segment.postings
        first = postings.field_starts[EXACT]
        terms = first + np.flatnonzero(np.diff(postings.term_starts[first:]) == length)
        starts, signatures = postings.term_starts[terms], np.zeros(len(terms), "Q")
        for offset in range(length):
            signatures |= _BYTE_BITS[postings.term_text[starts + offset]]
        known[length] = terms, signatures
    return known[length]
