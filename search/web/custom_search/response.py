"""The response to a Custom Search request."""

from collections.abc import Mapping, Sequence
from html import escape
from mimetypes import guess_type
from typing import Any
from urllib.parse import urlsplit

from search.errors import QueryError
from search.results import Hit, Results, Span, pieces
from search.web.custom_search.request import MAX_RESULTS, CustomSearch
from search.web.service import SearchService

RESPONSE_FIELDS = (
    "kind",
    "url",
    "queries",
    "context",
    "searchInformation",
    "spelling",
    "items",
    "promotions",
)

# The parameters that `queries` repeats, and its names for them.
_REPEATED = {
    **{
        name: name
        for name in ("cx", "dateRestrict", "exactTerms", "excludeTerms", "fileType", "filter", "gl")
    },
    **{name: name for name in ("hl", "hq", "orTerms", "siteSearch", "siteSearchFilter", "sort")},
    "q": "searchTerms",
    "lr": "language",
    "googlehost": "googleHost",
    "c2coff": "disableCnTwTranslation",
}
_TEMPLATE = (
    "?q={searchTerms}&num={count?}&start={startIndex?}&lr={language?}&safe={safe?}&cx={cx?}&sort={sort?}"
)


def response_body(
    given: Mapping[str, str],
    search: CustomSearch,
    results: Results,
    seconds: float,
    service: SearchService,
    url: str,
) -> dict[str, Any]:
    def query(offset: int, count: int) -> list[dict[str, object]]:
        return [
            {
                "title": f"{service.options.title} - {given.get('q', '')}",
                "totalResults": str(results.total),
                "count": count,
                "startIndex": offset + 1,
                "inputEncoding": "utf8",
                "outputEncoding": "utf8",
                "safe": "active" if search.safe else "off",
                **{shown: given[name] for name, shown in _REPEATED.items() if name in given},
            }
        ]

    def title_marks(title: str) -> Sequence[Span]:
        try:
            return service.searcher.highlight(title, results.corrected or search.q)
        except QueryError:
            return ()

    offset, limit = search.offset, search.limit
    queries = {"request": query(offset, len(results.hits) or limit)}
    if offset:
        queries["previousPage"] = query(max(offset - limit, 0), limit)
    if results.more and offset + 2 * limit <= MAX_RESULTS:
        queries["nextPage"] = query(offset + limit, limit)
    body: dict[str, Any] = {
        "kind": "customsearch#search",
        "url": {"type": "application/json", "template": url + _TEMPLATE},
        "queries": queries,
        "context": {"title": service.options.title},
        "searchInformation": {
            "searchTime": round(seconds, 6),
            "formattedSearchTime": f"{seconds:.2f}",
            "totalResults": str(results.total),
            "formattedTotalResults": f"{results.total:,}",
        },
    }
    if better := results.corrected or results.suggestion:
        body["spelling"] = {
            "correctedQuery": better,
            "htmlCorrectedQuery": f"<b><i>{escape(better)}</i></b>",
        }
    if results.hits:
        body["items"] = [_item(hit, title_marks(hit.title), search.snippet_length) for hit in results.hits]
    return body


def _item(hit: Hit, title_marks: Sequence[Span], snippet_length: int) -> dict[str, str]:
    parts, title, snippet = urlsplit(hit.url), hit.title or hit.url, hit.snippet[:snippet_length]
    item = {
        "kind": "customsearch#result",
        "title": title,
        "htmlTitle": _html(title, title_marks),
        "link": hit.url,
        "displayLink": parts.netloc,
        "snippet": snippet,
        "htmlSnippet": _html(snippet, hit.marks),
        "formattedUrl": hit.url,
        "htmlFormattedUrl": escape(hit.url),
    }
    mime = guess_type(parts.path)[0] or ""
    if mime.startswith(("application/pdf", "application/msword", "application/vnd.", "text/plain")):
        suffix = parts.path.rpartition(".")[2].upper()
        item |= {"mime": mime, "fileFormat": "PDF/Adobe Acrobat" if suffix == "PDF" else suffix}
    return item


def _html(text: str, marks: Sequence[Span]) -> str:
    return "".join(
        f"<b>{escape(piece)}</b>" if marked else escape(piece)
        for piece, marked in pieces(text, marks)
        if piece
    )
