"""The server's use of the searcher: waiting for an index, filters, and queries still being typed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from search import Searcher
from search.errors import QueryError
from search.results import Results

SUGGESTIONS = 8
MAX_COMPLETED = 200  # characters; longer text was pasted, and each candidate ending costs a search of it
COMPLETION_ODDS = 2  # a completion must find this many times the pages of the text as typed


@dataclass(frozen=True, slots=True)
class Question:
    """A search as a visitor puts it. From `limit` on, the fields are those of `Searcher.search`."""

    text: str
    filters: Mapping[str, str]  # such as site -> example.com
    typing: bool  # the last word may be unfinished
    limit: int
    offset: int
    match: str
    safe: bool
    correct: bool
    fold: bool
    rank: str = "default"
    snippets: bool = True
    explain: bool = False

    @property
    def within(self) -> str:
        """The filters in query syntax."""
        return " ".join(f"{name}:{value}" for name, value in self.filters.items())


class Answer(NamedTuple):
    results: Results
    suggestions: list[str]  # for a query that is being typed


class Engine:
    def __init__(self, data: Sequence[Path]) -> None:
        self._data = list(data)
        self._searcher: Searcher | None = None

    def searcher(self) -> Searcher:
        """Raises MissingIndexError until a crawl has made an index."""
        if self._searcher is None:
            self._searcher = Searcher(self._data)
            self._searcher.warm_up()
        return self._searcher

    def answer(self, question: Question) -> Answer:
        """A completed query is reported as `corrected`."""
        if not question.typing:
            return Answer(self._search(question), [])
        suggestions = self.suggest(question.text, question.safe)
        finished = self._finished(question, suggestions)
        results = self._search(replace(question, text=finished))
        if finished != question.text:
            results.query, results.corrected = question.text, results.corrected or finished
        return Answer(results, suggestions)

    def suggest(self, text: str, safe: bool, limit: int = SUGGESTIONS) -> list[str]:
        if len(text) > MAX_COMPLETED:
            return []
        try:
            return self.searcher().suggest(text, limit, safe)
        except QueryError:  # half-typed syntax
            return []

    def completion(self, question: Question, suggestions: Sequence[str]) -> str | None:
        """The text with its last word finished, if that finds far more. A fragment is often a word, too."""
        for completion in suggestions[:1]:
            if self.count(replace(question, text=completion)) > COMPLETION_ODDS * self.count(question):
                return completion
        return None

    def count(self, question: Question, relaxed: bool = False) -> int:
        """How many pages match without correction; partial matches count only if `relaxed`."""
        results = self._search(replace(question, limit=0, offset=0, rank="bm25", correct=False))
        return 0 if results.relaxed and not relaxed else results.total

    def _finished(self, question: Question, suggestions: Sequence[str]) -> str:
        """What the visitor will likely have typed in a moment."""
        text = question.text
        if text.count('"') % 2:
            return text if text.endswith('"') else f'{text}"'
        return self.completion(question, suggestions) or text

    def _search(self, question: Question) -> Results:
        return self.searcher().search(
            question.text,
            limit=question.limit,
            offset=question.offset,
            match=question.match,
            rank=question.rank,
            snippets=question.snippets,
            safe=question.safe,
            fold=question.fold,
            correct=question.correct,
            explain=question.explain,
            within=question.within,
        )
