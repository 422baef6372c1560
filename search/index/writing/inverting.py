"""Turns the texts of pages into postings.

Text is reduced to tokens as it comes, and these wait in a temporary file. A counting sort then reads them
twice, so memory holds little more than the finished postings.
"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from search.index.arrayfile import Array
from search.index.fields import FIELD_COUNT
from search.index.postings import LARGE, Postings
from search.index.writing.forms import FIELD_END_TOKEN, Forms
from search.index.writing.layout import CURSOR, OFFSET, PAGE, POSITION, POSTING, Layout, finished
from search.index.writing.vocabulary import Analysis, analyse, build_vocabulary
from search.jit import Buffer, Kernel, routine
from search.text.cutting import PADDING, cut, room_for


class Inverter:
    def __init__(self, directory: Path, fields: Sequence[int], analysis: Analysis = analyse) -> None:
        self._fields = np.array(fields, "i")
        self._analysis = analysis
        self._forms = Forms()
        self._stemmers: dict[str, int] = {}
        self._spans = np.empty(0, "i")
        self._spill = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
        self._batches: list[tuple[int, int]] = []  # first page, tokens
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
        self._batches.append((self._page_count, len(tokens)))
        self._page_count += len(texts)
        return text, spans

    def finish(self) -> Postings:
        self._forms.close()
        dictionary, terms_of_form = build_vocabulary(self._forms, list(self._stemmers), self._analysis)
        self._forms, self._spans = Forms(), np.empty(0, "i")
        layout = Layout(dictionary)
        lengths = np.zeros((FIELD_COUNT, self._page_count), "i")
        for page, tokens in self._read_batches():
            _measure(tokens, page, self._fields, terms_of_form, layout.cursors, lengths)
        postings = layout.set_aside(lengths.reshape(-1))
        large_postings, large_counts = [], []
        for page, tokens in self._read_batches():
            excess = np.empty(2 * len(tokens), "i")
            filled = _fill(tokens, page, len(self._fields), terms_of_form, layout.cursors, postings, excess)
            large, repeats = np.unique(excess[:filled], return_counts=True)
            large_postings.append(large)
            large_counts.append(repeats + (LARGE - 1))
        self.close()
        return finished(postings, large_postings, large_counts)

    def close(self) -> None:
        self._spill.close()

    def _read_batches(self) -> Iterator[tuple[int, Array]]:
        self._spill.seek(0)
        for page, count in self._batches:
            yield page, np.frombuffer(self._spill.read(4 * count), "i")


@routine
def _advance(cursors: Buffer, cursor: int, page: int, position: int) -> int:
    """Move a term's cursor to an occurrence, and return the gap from the one before in that page."""
    same_page = cursors[cursor + PAGE] == page + 1
    gap: int = position - cursors[cursor + POSITION] * same_page
    cursors[cursor + POSTING] += not same_page
    cursors[cursor + PAGE] = page + 1
    cursors[cursor + POSITION] = position
    return gap


@Kernel
def _measure(
    tokens: Buffer, page: int, fields: Buffer, terms_of_form: Buffer, cursors: Buffer, lengths: Buffer
) -> None:
    column, position = 0, -1
    for token in tokens:
        if token == FIELD_END_TOKEN:
            lengths[fields[column], page] = position + 1
            column, position = column + 1, -1
            if column == len(fields):
                page, column = page + 1, 0
            continue
        position += token & 1
        term, exact = terms_of_form[token & ~1], terms_of_form[token | 1]
        if term >= 0:
            gap = _advance(cursors, term * CURSOR, page, position)
            size = 1 + (gap >= 1 << 7) + (gap >= 1 << 14) + (gap >= 1 << 21) + (gap >= 1 << 28)
            cursors[term * CURSOR + OFFSET] += size
        if exact >= 0:
            _advance(cursors, exact * CURSOR, page, 0)


@routine
def _count(postings: Postings, posting: int, page: int, excess: Buffer, filled: int) -> int:
    """Count an occurrence. From the LARGE-th on, each is noted in `excess`."""
    postings.pages[posting] = page
    count = postings.counts[posting] + 1
    postings.counts[posting] = min(count, LARGE)
    excess[filled] = posting
    return filled + (1 if count >= LARGE else 0)


@routine
def _write_gap(positions: Buffer, at: int, gap: int) -> int:
    while gap >= 1 << 14:
        positions[at] = gap & 0x7F | 0x80
        at, gap = at + 1, gap >> 7
    more = 1 if gap >= 1 << 7 else 0
    positions[at + more] = gap >> 7  # overwritten at once if there is no second byte
    positions[at] = gap & 0x7F | more << 7
    return at + 1 + more


@Kernel
def _fill(
    tokens: Buffer,
    page: int,
    field_count: int,
    terms_of_form: Buffer,
    cursors: Buffer,
    postings: Postings,
    excess: Buffer,
) -> int:
    column, position, filled = 0, -1, 0
    for token in tokens:
        if token == FIELD_END_TOKEN:
            column, position = column + 1, -1
            if column == field_count:
                page, column = page + 1, 0
            continue
        position += token & 1
        cursor, exact = terms_of_form[token & ~1] * CURSOR, terms_of_form[token | 1] * CURSOR
        if cursor >= 0:
            gap = _advance(cursors, cursor, page, position)
            filled = _count(postings, cursors[cursor + POSTING], page, excess, filled)
            cursors[cursor + OFFSET] = _write_gap(postings.positions, cursors[cursor + OFFSET] + 0, gap)
        if exact >= 0:
            _advance(cursors, exact, page, 0)
            filled = _count(postings, cursors[exact + POSTING], page, excess, filled)
    return filled
