"""Marks a query's words in a text that has no positions in the index, such as a title or a whole page."""

from collections.abc import Iterable, Sequence

from search.analysis.stemming import stem
from search.analysis.tokenizer import IDENTIFIER, WORD
from search.analysis.tokens import tokens_of, utf8
from search.index.fields import EXACT, TITLE
from search.query.tree import Terms, Text
from search.results import Span
from search.snippets.terms import significant_texts, spellings_of


def highlight(text: str, leaves: Sequence[Text | Terms], stemmers: Sequence[str]) -> list[Span]:
    """The slices of `text` that the leaves match, in order and not overlapping."""
    encoded = utf8(text)
    tokens = tokens_of(encoded)
    prefixes = tuple(
        leaf.terms[0] for leaf in leaves if isinstance(leaf, Terms) and leaf.fields in ((EXACT,), (TITLE,))
    )
    found = {(start, end) for start, end, _, form in tokens if form.startswith(prefixes)}
    tokens = [token for token in tokens if token[2] != IDENTIFIER]
    words = [place for place, token in enumerate(tokens) if token[2] == WORD]
    texts = significant_texts(leaves, (None, TITLE))
    for stemmer in stemmers:
        stems = stem([form for *_, form in tokens], stemmer)
        sought = [stem(wanted.words, stemmer) for each in texts for wanted in spellings_of(each)]
        single = {terms[0] for terms in sought if len(terms) == 1}
        found.update(token[:2] for token, term in zip(tokens, stems, strict=True) if term in single)
        row = [stems[place] for place in words]
        for terms in (terms for terms in sought if len(terms) > 1):
            starts = (
                at for at, term in enumerate(row) if term == terms[0] and row[at : at + len(terms)] == terms
            )
            found.update((tokens[words[at]][0], tokens[words[at + len(terms) - 1]][1]) for at in starts)
    return _in_characters(encoded, sorted(found))


def _in_characters(encoded: bytes, matches: Iterable[Span]) -> list[Span]:
    """Turn sorted byte slices of `encoded` into character slices, joining those that touch."""
    marks: list[Span] = []
    done = characters = 0
    is_ascii = encoded.isascii()
    for start, end in matches:
        if end <= done:
            continue
        if marks and start <= done:
            opening = marks.pop()[0]
        else:
            opening = start if is_ascii else characters + len(encoded[done:start].decode())
        characters = end if is_ascii else characters + len(encoded[done:end].decode())
        marks.append((opening, characters))
        done = end
    return marks
