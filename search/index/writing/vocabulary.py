"""Folds and stems each distinct form into the terms that it is indexed under."""

from collections.abc import Iterator, Sequence

import numpy as np

from search.analysis.folding import fold
from search.analysis.stemming import stem
from search.analysis.tokenizer import IDENTIFIER, PART, VERBATIM, WORD
from search.index.arrayfile import Array
from search.index.fields import ANCHOR, BODY, DEFAULT_FIELDS, EXACT, EXACT_ANCHOR, FIELD_COUNT
from search.index.writing.term_sort import Dictionary, TermList, build_dictionary
from search.index.writing.token_table import TokenTable, untag

_FORMS_AT_ONCE = 20_000


def _analyse(lines: bytes, field: int, kind: int, stemmer: str) -> Iterator[tuple[int, bytes]]:
    """Analyse forms, one on each line. Yields each target field, with one term on each line."""
    folded = lines if kind == VERBATIM else fold(lines.decode()).encode()
    if field == ANCHOR:
        yield EXACT_ANCHOR, folded
    elif field in DEFAULT_FIELDS and kind in (WORD, IDENTIFIER):
        yield EXACT, folded
    if kind in (WORD, PART):
        yield field, b"\n".join(stem(folded.split(b"\n"), stemmer))
    elif field != BODY:  # the body's identifiers are only in EXACT, which saves their positions
        yield field, folded


def build_vocabulary(forms: TokenTable, stemmers: Sequence[str]) -> tuple[Dictionary, Array]:
    """Build the dictionary, and give each form its term in its own field and in the exact one, or -1."""
    pieces: list[list[TermList]] = [[] for _ in range(FIELD_COUNT)]
    owners: list[list[Array]] = [[] for _ in range(FIELD_COUNT)]
    for tag in np.flatnonzero(np.bincount(forms.tags)).tolist():
        field, kind, stemmer = untag(tag)
        tagged = np.flatnonzero(forms.tags == tag)
        for start in range(0, len(tagged), _FORMS_AT_ONCE):
            some = tagged[start : start + _FORMS_AT_ONCE]
            for target, lines in _analyse(forms.lines(some), field, kind, stemmers[stemmer]):
                pieces[target].append(TermList.from_lines(lines))
                owners[target].append(some)

    dictionary, numbers = build_dictionary(pieces)
    terms_of_form = np.full((forms.count, 2), -1, "i")
    for field in range(FIELD_COUNT):
        for some, terms in zip(owners[field], numbers[field], strict=True):
            terms_of_form[some, int(field in (EXACT, EXACT_ANCHOR))] = terms
    return dictionary, terms_of_form
