"""The state that the search page and the API share in one server process."""

from functools import lru_cache
from urllib.parse import urlsplit

from starlette.requests import Request

from search import Searcher
from search.common.terminal import say
from search.errors import MissingIndexError, TseError, UsageError
from search.results import Results
from search.web.authentication import VISITOR_GROUPS, Tokens
from search.web.completion import completed_query, suggestions_for
from search.web.options import ServerOptions
from search.web.parameters import QueryStringCodec, SearchParameters
from search.web.usage_recorder import UsageRecorder


class SearchService:
    def __init__(self, options: ServerOptions) -> None:
        self.options = options
        self.codec = QueryStringCodec(options.safe_search)
        self._warn_once = lru_cache(lambda message: say(f"tse: {message}"))
        self.usage_recorder = UsageRecorder(options.data, options.learning, self._warn_once)
        self.tokens = Tokens(options)
        self._searcher: Searcher | None = None

    @property
    def searcher(self) -> Searcher:
        """It sees only what the visitor may read. Raises MissingIndexError until there is an index."""
        if self._searcher is None:
            self._searcher = Searcher(self.options.data, self.tokens.config)
        return self._searcher.for_groups(VISITOR_GROUPS.get())

    def search(self, query: SearchParameters) -> tuple[Results, list[str]]:
        """The results, and suggestions if the visitor is typing. A completion is reported as `corrected`."""
        suggestions = suggestions_for(self.searcher, query) if query.typing else []
        text = completed_query(self.searcher, query, suggestions) if query.typing else query.q
        results = self.searcher.search(
            text,
            query.limit,
            query.offset,
            query.match,
            query.rank,
            query.snippets,
            safe=query.safe,
            fold=query.fold,
            correct=query.correct,
            explain=query.explain,
            within=query.within,
            sort=query.sort,
        )
        if text != query.q:
            results.query, results.corrected = query.q, results.corrected or text
        if query.count and not (query.typing or query.offset) and self.options.learning:
            self._count_search(query, results)
        return results, suggestions

    def _count_search(self, query: SearchParameters, results: Results) -> None:
        """Record how many pages the site has for the words as typed, also those that safe search hid."""
        found = results.total + results.hidden
        if results.corrected or results.relaxed:
            found = self.searcher.count_as_typed(query.q, within=query.within)
        self.usage_recorder.count_search(f"{query.q} {query.within}".rstrip(), found)

    def describe_error(self, error: TseError) -> tuple[str, int]:
        """A message and a status for the visitor. Messages that may name files go only to the terminal."""
        if isinstance(error, UsageError):
            return str(error), 400
        if isinstance(error, MissingIndexError):
            return "there is no index yet", 503
        self._warn_once(str(error))
        return "the index cannot be read; the server's terminal tells why", 503

    def base_url(self, request: Request) -> str:
        return self.options.public_url or str(request.base_url)

    def has_allowed_origin(self, request: Request) -> bool:
        origin = request.headers.get("origin")
        if origin is None or request.headers.get("sec-fetch-site") == "same-origin":
            return True
        own = urlsplit(self.base_url(request))
        return not {origin, "*"}.isdisjoint({f"{own.scheme}://{own.netloc}", *self.options.origins})
