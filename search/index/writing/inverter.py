"""Turns the texts of pages into postings.

The tokens of each batch are counted, and the counts wait in a temporary file. A counting sort then reads
them twice, so memory holds little more than the finished postings.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np

from search.analysis.tokenizer import PADDING, PART, room_for, tokenize
from search.index.arrayfile import Array
from search.index.fields import ANCHOR, DEFAULT_FIELDS, EXACT, FIELD_COUNT
from search.index.postings import LARGE, Postings
from search.index.writing.memory import release_freed_memory
from search.index.writing.postings_writer import (
    CURSOR,
    OFFSET,
    POSTING,
    WIDE,
    Draft,
    Overflow,
    PostingsWriter,
    note,
)
from search.index.writing.spill import Spill
from search.index.writing.term_counts import count_terms
from search.index.writing.token_table import LOOK_AHEAD, TokenTable, text_tags, untag
from search.index.writing.vocabulary import build_vocabulary
from search.jit import Buffer, Kernel, prefetch, routine

BATCH_BYTES = 1 << 19  # of text tokenized at once: enough to hide Python's overhead, and still in cache

# The rest of a term's cursor. Both count from one.
_PAGE: Final = 0  # of the latest posting
_PLACE: Final = 1  # of the latest occurrence, in words from the start of the segment


class _Entries(NamedTuple):
    """The entries of a batch's TermCounts."""

    forms: Buffer
    counts: Buffer
    pages: Buffer


class Inverter:
    """Builds the postings of `fields`, and of `exact_field`, which gets their words unstemmed."""

    def __init__(self, directory: Path, fields: Sequence[int], exact_field: int) -> None:
        self._exact_field = exact_field
        self._exact_has_positions = exact_field != EXACT
        self._fields = np.array(fields, "i")
        self._forms = TokenTable()
        self._stemmers: dict[str, int] = {}
        self._spans = np.empty(0, "I")
        self._entries = Spill(directory)
        self._tokens = Spill(directory)
        self._lengths: list[Array] = []  # of each batch's texts
        self._page_count = 0
        self._postings_bytes = 0

    @property
    def weight(self) -> int:
        """About how many bytes `finish` will need."""
        return self._postings_bytes + 100 * self._forms.count

    def add(self, texts: Sequence[bytes], stemmers: Sequence[str]) -> tuple[Array, Array]:
        """Add a batch of pages, given each one's stemmer and the text of its fields, each ended by FIELD_END.

        Returns the texts joined and their spans, which are valid until the next call.
        """
        joined = b"".join([*texts, PADDING])
        if len(self._spans) < room_for(joined):
            self._spans = np.empty(2 * room_for(joined), "I")
        spans = self._spans[: tokenize(joined, self._spans.view("i").data)]
        text = np.frombuffer(joined, "B")
        counted = count_terms(text, spans, len(stemmers) * len(self._fields))
        numbers = [self._stemmers.setdefault(stemmer, len(self._stemmers)) for stemmer in stemmers]
        forms = self._forms.number(text, spans, counted, text_tags(self._fields, np.array(numbers, "i")))
        text_pages = np.arange(len(stemmers), dtype="I").repeat(len(self._fields)) + self._page_count
        self._entries.append(forms, counted.counts, text_pages.repeat(counted.text_entries))
        self._tokens.append(counted.tokens, counted.text_tokens)
        self._lengths.append(counted.text_words.copy())
        self._page_count += len(stemmers)
        self._postings_bytes += 2 * len(counted.tokens) + 6 * len(forms)
        return text, spans

    def finish(self) -> Postings:
        writer, draft, overflows = self._lay_out()
        self.close()
        release_freed_memory()
        return writer.finish(draft, overflows, self._field_lengths())

    def close(self) -> None:
        self._entries.close()
        self._tokens.close()

    def _lay_out(self) -> tuple[PostingsWriter, Draft, list[Overflow]]:
        self._forms.close()
        dictionary, terms_of_form = build_vocabulary(self._forms, list(self._stemmers))
        steps = untag(self._forms.tags)[1] < PART
        self._forms, self._spans = TokenTable(), np.empty(0, "I")
        writer = PostingsWriter(dictionary)
        for entries in self._batches():
            own, exact = _terms_of(entries, terms_of_form)
            _measure(own, entries, True, writer.cursors)
            _measure(exact, entries, self._exact_has_positions, writer.cursors)
        draft = writer.allocate()
        release_freed_memory()
        return writer, draft, list(self._fill(draft, writer.cursors, terms_of_form, steps))

    def _batches(self) -> Iterator[_Entries]:
        return map(_Entries._make, self._entries.widened())

    def _field_lengths(self) -> Array:
        lengths = np.zeros((FIELD_COUNT, self._page_count), "i")
        lengths[self._fields] = np.concatenate(self._lengths).reshape(self._page_count, -1).T
        lengths[self._exact_field] = lengths[[*DEFAULT_FIELDS, ANCHOR]].sum(axis=0)
        return lengths.reshape(-1)

    def _fill(self, draft: Draft, cursors: Array, terms_of_form: Array, steps: Array) -> Iterator[Overflow]:
        """The second pass: write the postings. `steps` says for each form whether it takes a position."""
        place = 0
        for entries, (tokens, text_tokens) in zip(self._batches(), self._tokens.widened(), strict=True):
            room = Overflow.with_room(2 * len(entries.forms), 2 * len(tokens))
            own, exact = _terms_of(entries, terms_of_form)
            large = _post(exact, entries, cursors, draft, room.large, 0)
            large = _post(own, entries, cursors, draft, room.large, large)
            opening, wide, entry_steps = place, 0, steps.take(entries.forms)
            for terms in (own, exact) if self._exact_has_positions else (own,):
                place, wide = _position(
                    terms, entry_steps, tokens, text_tokens, opening, cursors, draft.gaps, room.wide, wide
                )
            yield room.trimmed(large, wide)


def _terms_of(entries: _Entries, terms_of_form: Array) -> Array:
    """Two rows: each entry's term in its own field, and in the exact one."""
    terms = np.empty((2, len(entries.forms)), "i")
    _look_up(entries.forms, terms_of_form, terms)
    return terms


@Kernel
def _look_up(forms: Buffer, terms_of_form: Buffer, terms: Buffer) -> None:
    for entry, form in enumerate(forms):
        terms[0, entry], terms[1, entry] = terms_of_form[form, 0], terms_of_form[form, 1]


@routine
def _advance(terms: Buffer, entries: _Entries, entry: int, cursors: Buffer) -> int:
    """Move the cursor of an entry's term to the posting for its page, which other forms may share."""
    cursor: int = max(terms[entry], 0) * CURSOR
    page = entries.pages[entry] + 1
    cursors[cursor + POSTING] += cursors[cursor + _PAGE] != page
    cursors[cursor + _PAGE] = page
    return cursor


@routine
def _cursor_ahead(terms: Buffer, entry: int) -> int:
    cursor: int = max(terms[min(entry, len(terms) - 1)], 0) * CURSOR
    return cursor


@Kernel
def _measure(terms: Buffer, entries: _Entries, has_positions: bool, cursors: Buffer) -> None:
    for entry in range(len(terms)):
        prefetch(cursors, _cursor_ahead(terms, entry + LOOK_AHEAD))
        if terms[entry] >= 0:
            cursor = _advance(terms, entries, entry, cursors)
            cursors[cursor + OFFSET] += entries.counts[entry] * has_positions


@Kernel
def _post(terms: Buffer, entries: _Entries, cursors: Buffer, draft: Draft, large: Buffer, filled: int) -> int:
    """Write pages and counts, and return how many columns of `large` are filled."""
    for entry in range(len(terms)):
        prefetch(cursors, _cursor_ahead(terms, entry + 2 * LOOK_AHEAD))
        coming = _cursor_ahead(terms, entry + LOOK_AHEAD)
        prefetch(draft.pages, cursors[coming + POSTING] + 1)
        prefetch(draft.counts, cursors[coming + POSTING] + 1)
        if terms[entry] >= 0:
            posting = max(cursors[_advance(terms, entries, entry, cursors) + POSTING], 0)
            count = draft.counts[posting] + 0 + entries.counts[entry]
            draft.pages[posting], draft.counts[posting] = entries.pages[entry], min(count, LARGE)
            if count >= LARGE:
                filled = note(large, filled, posting, count - LARGE)
    return filled


@Kernel
def _position(
    terms: Buffer,
    steps: Buffer,
    tokens: Buffer,
    text_tokens: Buffer,
    place: int,
    cursors: Buffer,
    gaps: Buffer,
    wide: Buffer,
    filled: int,
) -> tuple[int, int]:
    """Write the gaps, and return the last place and how many columns of `wide` are filled."""
    for term in terms:
        prefetch(gaps, cursors[max(term, 0) * CURSOR + OFFSET] + 0)
    end = 0
    for size in text_tokens:
        opening, end = place + 1, end + size
        for entry in tokens[end - size : end]:
            place += steps[entry]
            if terms[entry] >= 0:
                cursor = terms[entry] * CURSOR
                gap, offset = place - max(cursors[cursor + _PLACE], opening), max(cursors[cursor + OFFSET], 0)
                cursors[cursor + _PLACE], cursors[cursor + OFFSET] = place, offset + 1
                gaps[offset] = min(gap, WIDE)
                if gap >= WIDE:
                    filled = note(wide, filled, offset, gap - WIDE)
    return place, filled
