"""Looks through a segment's words and identifiers, for corrections, suggestions and variants."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from weakref import WeakKeyDictionary

import numpy as np

from search.index.arrayfile import Array, damaged
from search.index.fields import EXACT, FACET
from search.index.postings import term_at
from search.index.reading import page_counts, postings_of, term_starts_of, terms_with
from search.index.segment import Segment
from search.shards.segment_reader import SegmentReader

_BYTE_BITS = np.uint64(1) << (np.arange(256, dtype="Q") * 11 // 8 % 64)
_starts: WeakKeyDictionary[Segment, Array] = WeakKeyDictionary()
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
                found[other] = int(np.count_nonzero(shown[_pages_of(reader, term)]))
    return {other: pages for other, pages in found.items() if pages}


def forms_containing(
    reader: SegmentReader, part: bytes, pattern: re.Pattern[bytes], languages: Sequence[str], count: int
) -> Iterator[bytes]:
    counted = reader.live & _written_in(reader, languages) if languages else reader.live
    if not counted.any():
        return iter(())
    first, starts = reader.pages.field_starts[EXACT], _form_starts(reader.segment)
    places = [
        found.start()
        for found in re.compile(re.escape(part)).finditer(reader.pages.term_text, starts[0], starts[-1])
    ]
    terms = first + np.unique(np.searchsorted(starts, np.array(places, starts.dtype), "right") - 1)
    forms = {form: term for term in terms.tolist() if pattern.fullmatch(form := term_at(reader.pages, term))}
    held = (
        form for form in shortest_forms([forms], len(forms)) if counted[_pages_of(reader, forms[form])].any()
    )
    return islice(held, count)


def shortest_forms(parts: Iterable[Iterable[bytes]], count: int) -> list[bytes]:
    return sorted(sorted(set(chain(*parts))), key=len)[:count]


def pages_holding(reader: SegmentReader, field: int, text: bytes) -> Array:
    terms = terms_with(reader.pages, field, text, as_prefix=False)
    return _pages_of(reader, terms[0]) if terms else np.zeros(0, "H")


def _pages_of(reader: SegmentReader, term: int) -> Array:
    postings = postings_of(reader.pages, term)
    pages: Array = reader.segment.postings.pages[postings.start : postings.stop]
    return pages


def _written_in(reader: SegmentReader, languages: Sequence[str]) -> Array:
    mask = np.zeros(reader.segment.page_count, bool)
    for language in languages:
        mask[pages_holding(reader, FACET, f"lang:{language}".encode())] = True
    return mask


def _form(reader: SegmentReader, term: int) -> bytes:
    form = term_at(reader.pages, term)
    try:
        form.decode()
    except UnicodeDecodeError as error:
        raise damaged(reader.segment.path, "has a word that is not text") from error
    return form


def _form_starts(segment: Segment) -> Array:
    if segment not in _starts:
        _starts[segment] = term_starts_of(segment.kernel_postings, EXACT)
    return _starts[segment]


def _forms_of_length(segment: Segment, length: int) -> tuple[Array, Array]:
    """The terms of EXACT with this length, and a bit set of each one's bytes."""
    known = _by_length.setdefault(segment, {})
    if length not in known:
        postings, all_starts = segment.postings, _form_starts(segment)
        forms = np.flatnonzero(np.diff(all_starts) == length)
        starts, signatures = all_starts[forms], np.zeros(len(forms), "Q")
        for offset in range(length):
            signatures |= _BYTE_BITS[postings.term_text[starts + offset]]
        known[length] = postings.field_starts[EXACT] + forms, signatures
    return known[length]
