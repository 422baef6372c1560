"""The server's use of the searcher: waiting for an index, filters, and queries still being typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from search import Searcher
from search.errors import QueryError
from search.results import Results

SUGGESTIONS = 8
COMPLETION_ODDS = 2  # a completion must find this many times the pages of the text as typed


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
        """A completed query is reported as `corrected`."""
        finished = self._finished(question) if question.typing else question.text
        results = self._search(replace(question, text=finished))
        if finished != question.text:
            results.query, results.corrected = question.text, results.corrected or finished
        return results

    def suggest(self, text: str, safe: bool, limit: int = SUGGESTIONS) -> list[str]:
        try:
            return self.searcher().suggest(text, limit, safe)
        except QueryError:  # half-typed syntax
            return []

    def count(self, question: Question, relaxed: bool = False) -> int:
        """How many pages match without correction; partial matches count only if `relaxed`."""
        results = self._search(question.with_settings(limit=0, offset=0, rank="count", correct=False))
        return 0 if results.relaxed and not relaxed else results.total

    def _finished(self, question: Question) -> str:
        """What the visitor will likely have typed in a moment. A fragment is often a rare word, too."""
        text = question.text
        if text.count('"') % 2:
            return text if text.endswith('"') else f'{text}"'
        for completion in self.suggest(text, question.settings["safe"])[:1]:
            if self.count(replace(question, text=completion)) > COMPLETION_ODDS * self.count(question):
                return completion
        return text

    def _search(self, question: Question) -> Results:
        within = " ".join(f"{name}:{value}" for name, value in question.filters.items())
        return self.searcher().search(question.text, within=within, **question.settings)
