"""The handlers of the HTML pages. page.js fetches the same HTML during typing, so there is one renderer."""

import time
from functools import partial
from typing import Any
from urllib.parse import unquote, urlencode

from msgspec.structs import replace
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from search.analysis.folding import fold
from search.errors import MissingIndexError, QueryError, TseError
from search.query.limits import MAX_QUERY_LENGTH, next_offset
from search.results import Hit, Results, SectionLink
from search.web.cards import card_of
from search.web.completion import completed_query, suggestions_for
from search.web.facets import active_filters, facets_of, recent_periods
from search.web.parameters import FILTER_TYPES, PAGE_SIZE, PageParameters, SavedParameters
from search.web.repeats import is_repeat, timestamp_etag
from search.web.responses import HighlightedText, template_response
from search.web.saved_text import SavedText, passage_quote
from search.web.service import SearchService

SHOWN_SUGGESTIONS = 5


class PageHandlers:
    """`state` is a page's parameters, as in its URL."""

    def __init__(self, service: SearchService) -> None:
        self._service, self._codec = service, service.codec
        self._default_state = PageParameters(safe=self._codec.default(PageParameters, "safe"))

    def search(self, request: Request) -> Response:
        state = self._default_state
        try:
            state = self._codec.decode(PageParameters, request)
            state.count = state.count and not is_repeat(
                request.headers, state, self._service.base_url(request)
            )
            response = self._results(state) if state.q.strip() else self._home(state)
            response.headers["etag"] = timestamp_etag()
            return response
        except MissingIndexError:
            return self._render("no_index.html", state)
        except TseError as error:
            cause, status = self._service.describe_error(error)
            return self._render("problem.html", state, status, cause=cause)

    def saved(self, request: Request) -> Response:
        state = self._codec.decode(PageParameters, request)  # for the link back to the results
        saved, searcher = self._codec.decode(SavedParameters, request), self._service.searcher
        document = searcher.page(saved.url, state.safe)
        if document is None:
            if searcher.page(saved.url, safe=False) is None:
                raise HTTPException(404, "there is no saved copy of that page")
            unsafe_link = urlencode(self._codec.encode(saved) | self._codec.encode(state, safe=False))
            return self._render("hidden.html", state, 404, unsafe_link=f"saved?{unsafe_link}")
        text = SavedText(document, partial(self._highlight, query=state.q))
        start = text.match_number(saved.section, saved.quote)
        return self._render("saved.html", state, document=document, text=text, start=start)

    def problem(self, cause: str, status: int, root: str) -> Response:
        return self._render("problem.html", self._default_state, status, cause=cause, root=root)

    def _home(self, state: PageParameters) -> Response:
        searcher = self._service.searcher
        pages, facets = facets_of(searcher, state, "")
        sites = next((facet for facet in facets if facet.name == "site"), None)
        is_empty = not searcher.overview(safe=False).pages
        return self._render("home.html", state, pages=pages, sites=sites, is_empty=is_empty)

    def _results(self, state: PageParameters) -> Response:
        query = state.as_search()
        started = time.perf_counter()
        results, suggestions = self._service.search(query)
        milliseconds = (time.perf_counter() - started) * 1000
        typed, answered = state.q.strip().lower(), results.corrected or results.query
        searcher = self._service.searcher
        return self._render(
            "results.html",
            state,
            linked_query=answered if state.typing else None,
            results=results,
            answered=answered,
            is_completed=state.typing and fold(answered).startswith(fold(typed)),
            is_unmatched=results.relaxed and not searcher.count_as_typed(answered, within=state.within),
            milliseconds=milliseconds,
            offset=query.offset,
            has_next=next_offset(results, query.offset, PAGE_SIZE) is not None,
            facets=facets_of(searcher, state, answered)[1],
            periods=recent_periods() if searcher.overview(state.safe).dated else {},
            suggestions=[text for text in suggestions if text.lower() != typed][:SHOWN_SUGGESTIONS],
            suggestion=self._missed_completion(state, results) or results.suggestion,
            cards=[card_of(hit, answered, partial(self._highlight, query=answered)) for hit in results.hits],
            saved_link=partial(self._saved_link, replace(state, q=answered, typing=False)),
        )

    def _missed_completion(self, state: PageParameters, results: Results) -> str | None:
        """A completion to offer to a visitor who pressed Enter in the middle of a word."""
        found_little = results.corrected or results.relaxed or results.total < PAGE_SIZE
        if state.typing or not (state.correct and found_little):
            return None
        searcher = self._service.searcher
        completion = completed_query(searcher, state, suggestions_for(searcher, state))
        return None if completion in (state.q, results.corrected) else completion

    def _highlight(self, text: str, query: str) -> HighlightedText:
        try:
            return HighlightedText(text, self._service.searcher.highlight(text, query))
        except QueryError:
            return HighlightedText(text, ())

    def _saved_link(self, state: PageParameters, hit: Hit, section: SectionLink | None = None) -> str:
        fragment = (section or hit).link.partition("#")[2]
        saved = SavedParameters(hit.url, unquote(fragment), "" if section else passage_quote(hit))
        parameters = urlencode(self._codec.encode(saved) | self._codec.encode(state, count=True))
        return f"saved?{parameters}#" + (f"at-{fragment}" if fragment else "first-match")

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
        linked = replace(state, q=linked_query or state.q, page=1, typing=False, count=True)

        def link(**changes: object) -> str:
            query = urlencode(self._codec.encode(linked, **changes))
            return f"{root}?{query}" if query else root

        values |= {"options": self._service.options, "state": state, "root": root, "link": link}
        values["active_filters"] = active_filters(state)
        values["no_filters"] = dict.fromkeys(FILTER_TYPES, "")
        hidden_inputs = self._codec.encode(linked, q="", correct=True)
        return template_response(template, status, max_length=MAX_QUERY_LENGTH, kept=hidden_inputs, **values)
