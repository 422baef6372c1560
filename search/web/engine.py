"""The server's use of the searcher: waiting for an index, filters, and queries still being typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from search import Searcher
from search.errors import QueryError
from search.results import Results

_OPEN_QUOTE = re.compile(r'[^"]*(?:"[^"]*"[^"]*)*"[^"]+')


@dataclass(slots=True)
class Question:
    """A search as a visitor puts it."""

    text: str
    filters: dict[str, str] = field(default_factory=dict)  # such as site -> example.com
    typing: bool = False
    settings: dict[str, Any] = field(default_factory=dict)  # keyword arguments of `Searcher.search`

    def with_settings(self, **settings: Any) -> "Question":
        return replace(self, settings=self.settings | settings)


class Engine:
    def __init__(self, data: Sequence[Path]) -> None:
        self._data = list(data)
        self._searcher: Searcher | None = None

    def searcher(self) -> Searcher:
        """Raises MissingIndexError until a crawl has made an index."""
        if self._searcher is None:
            searcher = Searcher(self._data)
            searcher.warm_up()
            self._searcher = searcher
        return self._searcher

    def answer(self, question: Question) -> Results:
        """A completed word is reported as `corrected`. Filters appear in neither that nor `query`."""
        return self._answer_unfinished(question) if question.typing else self._search(question)

    def _answer_unfinished(self, question: Question) -> Results:
        """Prefer the text as typed, then its likeliest ending, and only then a correction."""
        for text in self._readings(question):
            try:
                results = self._search(replace(question, text=text).with_settings(correct=False))
            except QueryError:
                continue
            if results.total and not results.relaxed:
                return replace(
                    results, query=question.text, corrected=text if text != question.text else None
                )
        return self._search(question)

    def _readings(self, question: Question) -> list[str]:
        text = question.text
        if _OPEN_QUOTE.fullmatch(text):
            return [f'{text}"', text]
        return [text, *self.searcher().suggest(text, limit=1, safe=question.settings["safe"])]

    def _search(self, question: Question) -> Results:
        filters = "".join(f" {name}:{value}" for name, value in question.filters.items())
        results = self.searcher().search(question.text + filters, **question.settings)
        results.query = question.text
        results.corrected = results.corrected and results.corrected.removesuffix(filters)
        return results
