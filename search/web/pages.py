"""The handlers of the HTML pages. page.js fetches the same HTML during typing, so there is one renderer."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlencode

from msgspec.structs import replace
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from search.errors import MissingIndexError, QueryError, TseError
from search.query.limits import MAX_QUERY_LENGTH
from search.query.paging import next_offset
from search.results import Hit, Results
from search.web.cards import card_of
from search.web.completion import completed_query, suggestions_for
from search.web.facets import facets_of, facets_of_all
from search.web.parameters import PAGE_SIZE, PageParameters, UrlParameters
from search.web.responses import HighlightedText, template_response
from search.web.service import SearchService

SHOWN_SUGGESTIONS = 5


@dataclass(slots=True)
class HighlightedSection:
    anchor: str
    heading: HighlightedText
    body: HighlightedText

    @property
    def matches(self) -> int:
        return len(self.heading.marks) + len(self.body.marks)


class PageHandlers:
    """`state` is a page's parameters, as in its URL."""

    def __init__(self, service: SearchService) -> None:
        self._service, self._codec = service, service.codec
        self._default_state = PageParameters(safe=self._codec.default(PageParameters, "safe"))

    def search(self, request: Request) -> Response:
        state = self._default_state
        try:
            state = self._codec.decode(PageParameters, request)
            return self._results(state) if state.q.strip() else self._home(state)
        except MissingIndexError:
            return self._render("no_index.html", state)
        except TseError as error:
            cause, status = self._service.describe_error(error)
            return self._render("problem.html", state, status, cause=cause)

    def saved(self, request: Request) -> Response:
        state = self._codec.decode(PageParameters, request)  # for the link back to the results
        document = self._service.searcher.page(self._codec.decode(UrlParameters, request).url, state.safe)
        if document is None:
            raise HTTPException(404, "there is no saved copy of that page")
        mark = partial(self._highlight, query=state.q)
        sections = [HighlightedSection(s.anchor, mark(s.heading), mark(s.text)) for s in document.sections]
        return self._render("saved.html", state, document=document, sections=sections)

    def problem(self, cause: str, status: int, root: str) -> Response:
        return self._render("problem.html", self._default_state, status, cause=cause, root=root)

    def _home(self, state: PageParameters) -> Response:
        overview = self._service.searcher.overview(state.safe)
        return self._render("home.html", state, overview=overview, sites=facets_of_all(overview)[0].counts)

    def _results(self, state: PageParameters) -> Response:
        query = state.as_search()
        started = time.perf_counter()
        results, suggestions = self._service.search(query)
        milliseconds = (time.perf_counter() - started) * 1000
        typed, answered = state.q.strip().lower(), results.corrected or results.query
        return self._render(
            "results.html",
            state,
            linked_query=answered if state.typing else None,
            results=results,
            answered=answered,
            milliseconds=milliseconds,
            offset=query.offset,
            has_next=next_offset(results, query.offset, PAGE_SIZE) is not None,
            facets=facets_of(self._service.searcher, state, results),
            suggestions=[text for text in suggestions if text != typed][:SHOWN_SUGGESTIONS],
            completion=self._missed_completion(state, results),
            cards=[card_of(hit, answered, partial(self._highlight, query=answered)) for hit in results.hits],
            saved_link=partial(self._saved_link, replace(state, q=answered, typing=False)),
        )

    def _missed_completion(self, state: PageParameters, results: Results) -> str | None:
        """A completion to offer to a visitor who pressed Enter in the middle of a word."""
        found_little = results.corrected or results.relaxed or results.total < PAGE_SIZE
        if state.typing or not (state.correct and found_little):
            return None
        searcher = self._service.searcher
        completion = completed_query(searcher, state, suggestions_for(searcher, state.q, state.safe))
        return None if completion in (state.q, results.corrected) else completion

    def _highlight(self, text: str, query: str) -> HighlightedText:
        try:
            return HighlightedText(text, self._service.searcher.highlight(text, query))
        except QueryError:
            return HighlightedText(text, ())

    def _saved_link(self, state: PageParameters, hit: Hit) -> str:
        parameters = urlencode({"url": hit.url} | self._codec.encode(state))
        anchor = hit.link.partition("#")[2]
        return f"saved?{parameters}#" + (f"at-{anchor}" if anchor else "first-match")

    def _render(
        self,
        template: str,
        state: PageParameters,
        status: int = 200,
        root: str = "./",
        linked_query: str | None = None,
        **values: Any,
    ) -> Response:
        """Links are relative to `root`, so that the pages work under any path of a proxy.

        If `linked_query` is given, links use it instead of the text in the box.
        """
        linked = replace(state, q=linked_query or state.q, page=1, typing=False)

        def link(**changes: object) -> str:
            query = urlencode(self._codec.encode(linked, **changes))
            return f"{root}?{query}" if query else root

        values |= {"options": self._service.options, "state": state, "root": root, "link": link}
        hidden_inputs = self._codec.encode(linked, q="", correct=True)
        return template_response(template, status, max_length=MAX_QUERY_LENGTH, kept=hidden_inputs, **values)
