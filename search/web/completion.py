"""Search as you type: suggests queries, and decides whether the last word is unfinished."""

import re
from collections.abc import Sequence
from functools import partial

from search import Searcher
from search.web.parameters import SUGGESTIONS, QueryParameters, SuggestParameters

MAX_COMPLETED = 200  # characters; longer text was pasted
COMPLETION_ODDS = 2  # a completion must match this many times the pages that the typed text matches

_JOINED_NAME = re.compile(r"\w(?:[._]|::)\w+$")  # such as os.getenv, pg_dump or std::sort
_LAST_WORD = re.compile(r"\w+$")


def suggestions_for(
    searcher: Searcher, query: QueryParameters | SuggestParameters, limit: int = SUGGESTIONS
) -> list[str]:
    """Checking each suggestion costs a search, so long text and slow prefix queries get none."""
    if len(query.q) > MAX_COMPLETED or "*" in query.q:
        return []
    return searcher.suggest(query.q, limit, query.safe, within=query.within)


def completed_query(searcher: Searcher, query: QueryParameters, suggestions: Sequence[str]) -> str:
    """The query with an open phrase closed, or its last word completed if that matches far more pages."""
    if query.q.count('"') % 2:
        return query.q if query.q.endswith('"') else f'{query.q}"'
    for best in suggestions[:1]:
        typed = count_matches(searcher, query.q, query)
        if query.match == "auto" and searcher.ends_with_whole_word(query.q):  # its variants match too
            typed = searcher.count_as_typed(query.q, within=query.within)
        is_rare = count_matches(searcher, best, query) > COMPLETION_ODDS * typed
        if is_rare and not (typed and _ends_with_name(searcher, query)):
            return best
    return query.q


def _ends_with_name(searcher: Searcher, query: QueryParameters) -> bool:
    """Whether the last word is an identifier, or is in the title of a hit. Then it is no fragment."""
    if _JOINED_NAME.search(query.q):
        return True
    word = _LAST_WORD.search(query.q)
    return bool(word and count_matches(searcher, f'{query.q} title:"{word[0]}"', query))


def count_matches(searcher: Searcher, text: str, query: QueryParameters) -> int:
    """The pages that match `text` as written, under the query's filters."""
    search = partial(searcher.search, text, 0, rank="bm25", safe=query.safe, within=query.within)
    results = search(match=query.match, correct=False)
    return (search(match="all") if results.relaxed else results).total  # a question is always relaxed
