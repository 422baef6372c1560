"""The Whoosh schema. It is pickled into every commit, so its class paths are part of the format."""

from collections.abc import Iterator
from typing import Any

from whoosh.analysis import Analyzer, Token
from whoosh.fields import ID, KEYWORD, TEXT, Schema

from search.analysis.stemming import stem
from search.analysis.tokenizer import WORD
from search.analysis.tokens import tokens_of, utf8
from search.index import fields


class WordAnalyzer(Analyzer):  # type: ignore[misc]
    """Makes Whoosh's query parser produce our terms: folded words, stemmed if there is a stemmer."""

    def __init__(self, stemmer: str | None) -> None:
        self.stemmer = stemmer

    def __call__(self, value: str, tokenize: bool = True, **options: Any) -> Iterator[Token]:
        """Whoosh passes `tokenize=False` for a wildcard pattern, whose wildcards must be kept."""
        if tokenize:
            yield from self._tokens(value)
            return
        pattern = value
        for token in reversed([*self._tokens(value)]):
            pattern = pattern[: token.startchar] + token.text + pattern[token.endchar :]
        yield Token(True, True, text=pattern, pos=0, startchar=0, endchar=len(value))

    def _tokens(self, value: str) -> Iterator[Token]:
        encoded = utf8(value)
        words = [token for token in tokens_of(encoded) if token[2] == WORD]
        start = done = 0
        for position, (low, high, _, form) in enumerate(words):
            start, done = start + len(encoded[done:low].decode()), low
            end = start + len(encoded[low:high].decode())
            term = (stem([form], self.stemmer)[0] if self.stemmer else form).decode()
            yield Token(True, True, text=term, pos=position, startchar=start, endchar=end)


def schema_for(stemmer: str) -> Schema:
    """Build the schema. Whoosh has one analyzer for a field, so pass the stemmer of most pages."""
    kinds = {
        fields.FACET: KEYWORD(),
        fields.LOCATION: ID(),
        fields.EXACT_ANCHOR: TEXT(WordAnalyzer(None), multitoken_query="phrase"),
        fields.EXACT: TEXT(WordAnalyzer(None), phrase=False),
    }
    by_name = {
        name: kinds.get(field)
        or TEXT(WordAnalyzer(stemmer), stored=field in (fields.TITLE, fields.BODY), multitoken_query="phrase")
        for field, name in enumerate(fields.NAMES)
    }
    return Schema(url=ID(stored=True), **by_name)
