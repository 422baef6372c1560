"""Turns the texts of pages into postings.

Text is reduced to tokens as it comes, and these wait in a temporary file. A counting sort then reads them
twice, so memory holds little more than the finished postings.
"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from search.index.arrayfile import Array
from search.index.fields import EXACT, FIELD_COUNT, OWN_FIELDS
from search.index.postings import LARGE, WIDE, Postings
from search.index.writing.forms import LOOK_AHEAD, Forms
from search.index.writing.layout import (
    COUNT,
    CURSOR,
    OFFSET,
    PLACE,
    POSTING,
    Layout,
    Overflow,
    finished,
    note,
)
from search.index.writing.vocabulary import build_vocabulary
from search.jit import Buffer, Kernel, prefetch, routine
from search.text.cutting import PADDING, cut, room_for


class _Progress(NamedTuple):
    """How far a pass has come, from one batch to the next. Each holds one number."""

    pages: Buffer
    place: Buffer


class Inverter:
    def __init__(self, directory: Path, fields: Sequence[int]) -> None:
        self._fields = np.array(fields, "i")
        self._forms = Forms()
        self._stemmers: dict[str, int] = {}
        self._spans = np.empty(0, "i")
        self._spill = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
        self._batches: list[int] = []  # their numbers of tokens
        self._page_count = 0

    @property
    def weight(self) -> int:
        """About how many bytes `finish` will need."""
        return self._spill.tell() + 100 * self._forms.count

    def add(self, texts: Sequence[bytes], stemmers: Sequence[str]) -> tuple[Array, Array]:
        """Take a batch of pages, each text holding every field with FIELD_END after it.

        Returns the texts joined and their spans, which are valid until the next call.
        """
        joined = b"".join([*texts, PADDING])
        if len(self._spans) < room_for(joined):
            self._spans = np.empty(2 * room_for(joined), "i")
        spans = self._spans[: cut(joined, self._spans.data)]
        text = np.frombuffer(joined, "B")
        numbers = [self._stemmers.setdefault(stemmer, len(self._stemmers)) for stemmer in stemmers]
        tokens = self._forms.tokenize(text, spans, self._fields, np.array(numbers, "i"))
        self._spill.write(tokens.data)
        self._batches.append(len(tokens))
        self._page_count += len(texts)
        return text, spans

    def finish(self) -> Postings:
        self._forms.close()
        dictionary, terms_of_form = build_vocabulary(self._forms, list(self._stemmers))
        self._forms, self._spans = Forms(), np.empty(0, "i")
        layout = Layout(dictionary)
        lengths = np.zeros((FIELD_COUNT, self._page_count), "i")
        progress = _Progress(np.zeros(1, "q"), np.zeros(1, "q"))
        for tokens in self._read_batches():
            _measure(tokens, progress, self._fields, terms_of_form, layout.cursors, lengths)
        lengths[EXACT] = lengths[list(OWN_FIELDS)].sum(axis=0)
        postings = layout.set_aside(lengths.reshape(-1))
        progress = _Progress(np.zeros(1, "q"), np.zeros(1, "q"))
        overflows = []
        for tokens in self._read_batches():
            room = Overflow.with_room(2 * len(tokens) // LARGE + 1, len(tokens))
            filled = _fill(tokens, progress, len(self._fields), terms_of_form, layout.cursors, postings, room)
            overflows.append(room.cut(*filled))
        self.close()
        return finished(postings, overflows)

    def close(self) -> None:
        self._spill.close()

    def _read_batches(self) -> Iterator[Array]:
        self._spill.seek(0)
        for count in self._batches:
            yield np.frombuffer(self._spill.read(4 * count), "i")


@routine
def _advance(cursors: Buffer, cursor: int, place: int, opening: int) -> tuple[int, int]:
    """Move a term's cursor to an occurrence in a text that starts after the place `opening`.

    Returns the text's count so far, and the gap from its last occurrence or from its start.
    """
    last = cursors[cursor + PLACE]
    is_first = 1 + (opening - last >> 63)  # arithmetic, because a branch would be a coin toss
    count: int = (cursors[cursor + COUNT] & is_first - 1) + 1
    cursors[cursor + PLACE] = place
    cursors[cursor + COUNT] = count
    cursors[cursor + POSTING] += is_first
    return count, place - max(last, opening + 1)


@routine
def _cursors_of(token: int, terms_of_form: Buffer) -> tuple[int, int]:
    """In the token's own field and in EXACT; negative if it has no term there."""
    form = max(token, 0) >> 1
    return terms_of_form[2 * form] * CURSOR, terms_of_form[2 * form + 1] * CURSOR


@Kernel
def _measure(
    tokens: Buffer,
    progress: _Progress,
    fields: Buffer,
    terms_of_form: Buffer,
    cursors: Buffer,
    lengths: Buffer,
) -> None:
    column = 0
    place = page_opening = field_opening = progress.place[0]
    for i, token in enumerate(tokens):
        if token < 0:  # the end of a field
            lengths[fields[column], progress.pages[0]] = place - field_opening
            column, field_opening = column + 1, place
            if column == len(fields):
                column, page_opening = 0, place
                progress.pages[0] += 1
            continue
        for coming in _cursors_of(tokens[min(i + LOOK_AHEAD, len(tokens) - 1)], terms_of_form):
            prefetch(cursors, coming)
        place += token & 1
        cursor, exact = _cursors_of(token, terms_of_form)
        if cursor >= 0:
            _advance(cursors, cursor, place, field_opening)
            cursors[cursor + OFFSET] += 1
        if exact >= 0:
            _advance(cursors, exact, place, page_opening)
    progress.place[0] = place


@routine
def _record(
    postings: Postings, cursors: Buffer, cursor: int, page: int, count: int, large: Buffer, filled: int
) -> int:
    """A count that reaches LARGE notes its cursor in `large`, to be read when the page ends."""
    posting = max(cursors[cursor + POSTING], 0)
    postings.pages[posting] = page
    postings.counts[posting] = min(count, LARGE)
    return note(large, filled, cursor, count) if count == LARGE else filled


@routine
def _prefetch_postings(postings: Postings, cursors: Buffer, cursor: int, exact: int) -> None:
    for coming in (cursors[max(cursor, 0) + POSTING] + 1, cursors[max(exact, 0) + POSTING] + 1):
        prefetch(postings.pages, coming)
        prefetch(postings.counts, coming)
    prefetch(postings.gaps, cursors[max(cursor, 0) + OFFSET] + 0)


@Kernel
def _fill(
    tokens: Buffer,
    progress: _Progress,
    field_count: int,
    terms_of_form: Buffer,
    cursors: Buffer,
    postings: Postings,
    overflow: Overflow,
) -> tuple[int, int]:
    """Returns how many columns it filled in each table of `overflow`."""
    large = overflow.large
    column = settled = filled = wide = 0
    page = progress.pages[0]
    place = page_opening = field_opening = progress.place[0]
    for i, token in enumerate(tokens):
        if token < 0:
            column, field_opening = column + 1, place
            if column == field_count:
                for noted in range(settled, filled):
                    cursor = large[0, noted] + 0
                    large[0, noted], large[1, noted] = cursors[cursor + POSTING], cursors[cursor + COUNT]
                page, column, page_opening, settled = page + 1, 0, place, filled
            continue
        for coming in _cursors_of(tokens[min(i + 2 * LOOK_AHEAD, len(tokens) - 1)], terms_of_form):
            prefetch(cursors, coming)
        cursor, exact = _cursors_of(tokens[min(i + LOOK_AHEAD, len(tokens) - 1)], terms_of_form)
        _prefetch_postings(postings, cursors, cursor, exact)
        place += token & 1
        cursor, exact = _cursors_of(token, terms_of_form)
        if cursor >= 0:
            count, gap = _advance(cursors, cursor, place, field_opening)
            filled = _record(postings, cursors, cursor, page, count, large, filled)
            offset = max(cursors[cursor + OFFSET], 0)
            postings.gaps[offset], cursors[cursor + OFFSET] = min(gap, WIDE), offset + 1
            if gap >= WIDE:
                wide = note(overflow.wide, wide, offset, gap)
        if exact >= 0:
            count, _ = _advance(cursors, exact, place, page_opening)
            filled = _record(postings, cursors, exact, page, count, large, filled)
    progress.pages[0], progress.place[0] = page, place
    return filled, wide
