"""The pages for people. The script asks for the same HTML while they type, so there is one renderer."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from search.errors import MissingIndexError, QueryError, TseError
from search.query.limits import MAX_QUERY_LENGTH
from search.query.paging import next_offset
from search.results import Hit, Results
from search.web.cards import card_of
from search.web.completion import Question
from search.web.facets import facets_of, facets_of_all
from search.web.parameters import PAGE_SIZE
from search.web.responses import HighlightedText, template_response
from search.web.service import Service, question_of

SHOWN_SUGGESTIONS = 5

State = dict[str, Any]  # the page's parameters, as in its URL


@dataclass(slots=True)
class HighlightedSection:
    anchor: str
    heading: HighlightedText
    body: HighlightedText

    @property
    def matches(self) -> int:
        return len(self.heading.marks) + len(self.body.marks)


class PageHandlers:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._parameters = service.endpoints.page

    def search(self, request: Request) -> Response:
        state = self._parameters.defaults
        try:
            state = self._service.read(self._parameters, request)
            return self._results(state) if state["q"].strip() else self._home(state)
        except MissingIndexError:
            return self._render("no_index.html", state)
        except TseError as error:
            cause, status = self._service.explain(error)
            return self._render("problem.html", state, status, cause=cause)

    def saved(self, request: Request) -> Response:
        state = self._service.read(self._service.endpoints.saved, request)
        document = self._service.engine.searcher().page(state.pop("url"), safe=state["safe"])
        if document is None:
            raise HTTPException(404, "there is no saved copy of that page")
        mark = partial(self._marked, query=state["q"])
        sections = [
            HighlightedSection(part.anchor, mark(part.heading), mark(part.text)) for part in document.sections
        ]
        return self._render("saved.html", state, document=document, sections=sections)

    def problem(self, cause: str, status: int, root: str) -> Response:
        return self._render("problem.html", self._parameters.defaults, status, cause=cause, root=root)

    def _home(self, state: State) -> Response:
        overview = self._service.engine.searcher().overview(safe=state["safe"])
        return self._render("home.html", state, overview=overview, sites=facets_of_all(overview)[0].counts)

    def _results(self, state: State) -> Response:
        engine = self._service.engine
        question = question_of(state)
        started = time.perf_counter()
        results, suggestions = self._service.ask(question)
        milliseconds = (time.perf_counter() - started) * 1000
        typed, answered = question.text.strip().lower(), results.corrected or results.query
        mark = partial(self._marked, query=answered)
        return self._render(
            "results.html",
            state,
            linked_query=answered if question.typing else None,
            results=results,
            answered=answered,
            milliseconds=milliseconds,
            offset=question.offset,
            has_next=next_offset(results, question.offset, PAGE_SIZE) is not None,
            filtered=bool(question.filters),
            facets=facets_of(engine, question, results),
            suggestions=[text for text in suggestions if text != typed][:SHOWN_SUGGESTIONS],
            completion=self._missed_completion(question, results),
            cards=[card_of(hit, answered, mark) for hit in results.hits],
            saved_link=partial(self._saved_link, state | {"q": answered, "typing": False}),
        )

    def _missed_completion(self, question: Question, results: Results) -> str | None:
        """A way back to the good results, for whoever pressed Enter in the middle of a word."""
        found_little = results.corrected or results.relaxed or results.total < PAGE_SIZE
        if question.typing or not (question.correct and found_little):
            return None
        engine = self._service.engine
        completion = engine.completion(question, engine.suggest(question.text, question.safe))
        return None if completion == results.corrected else completion

    def _marked(self, text: str, query: str) -> HighlightedText:
        try:
            return HighlightedText(text, self._service.engine.searcher().highlight(text, query))
        except QueryError:
            return HighlightedText(text, ())

    def _saved_link(self, state: State, hit: Hit) -> str:
        parameters = self._service.endpoints.saved.spelled({"url": hit.url, **state})
        anchor = hit.link.partition("#")[2]
        return f"saved?{urlencode(parameters)}#" + (f"at-{anchor}" if anchor else "first-match")

    def _render(
        self,
        template: str,
        state: State,
        status: int = 200,
        root: str = "./",
        linked_query: str | None = None,
        **values: Any,
    ) -> Response:
        """Links are relative to `root`, so that the pages work under any path of a proxy.

        They carry `linked_query`, if given, in place of the text in the box.
        """
        lasting = state | {"q": linked_query or state["q"], "page": 1, "typing": False}

        def link(**changes: object) -> str:
            query = urlencode(self._parameters.spelled(lasting | changes))
            return f"{root}?{query}" if query else root

        return template_response(
            template,
            status,
            options=self._service.options,
            longest=MAX_QUERY_LENGTH,
            state=state,
            kept=self._parameters.spelled(lasting | {"q": "", "correct": True}),
            root=root,
            link=link,
            **values,
        )
