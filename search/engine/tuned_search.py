"""Runs a search with the owner's pins, and explains what the owner's settings did to each hit."""

from msgspec.structs import replace

from search.engine.execution import QueryExecution, SearchRequest, count_matches
from search.engine.search_flow import execute, parsed, run_search
from search.engine.tuning import Tuning, words_of
from search.executor.shard import MatchSet, Shard
from search.index.fields import LOCATION
from search.index.locations import location, site_and_path
from search.query.leaves import pages_meant_by
from search.query.parser import parse
from search.query.tree import And, Node, Not, Or, Terms, Text, all_of, conjuncts
from search.results import Hit, Results


def run_tuned_search(shard: Shard, query: str, request: SearchRequest, tuning: Tuning) -> Results:
    request.tuning = tuning
    results = _pinned_search(shard, query, request, tuning) or run_search(shard, query, request)
    if results.corrected and (pinned := _pinned_search(shard, results.corrected, request, tuning)):
        pinned.query, pinned.corrected, pinned.suggestion = query, results.corrected, results.suggestion
        results = pinned
    if request.explain and results.hits:
        _explain_synonyms(shard, results, request, tuning)
    return results


def match_set(
    shard: Shard, query: str, safe: bool, match: str = "all", within: str = "", tuning: Tuning | None = None
) -> MatchSet:
    """The pages that a search without correction finds. None, which stands for all, if nothing is asked."""
    if not query.strip():
        return match_set(shard, within, safe) if within else None
    request = SearchRequest(
        0, 0, match, "bm25", safe=safe, correct=False, within=within, tuning=tuning, saves_matches=True
    )
    pins = _pins(shard, query, tuning) if tuning else []
    plain, _ = execute(shard, query, request)
    return (_among_matches(plain, request, pins) if pins else plain).matches


def count_as_typed(shard: Shard, query: str, within: str, tuning: Tuning | None) -> int:
    """The pages that match with no correction and no relaxing, also those that safe search hides."""
    request = SearchRequest(safe=False, within=within, tuning=tuning).only_counting()
    tree = parsed(shard, query, request)
    pins = _pins(shard, query, tuning) if tuning else []
    matching = Or([tree, *(page for _, page in pins)]) if pins else tree
    return QueryExecution(shard, request, query, tree, matching).total


def _pins(shard: Shard, query: str, tuning: Tuning) -> list[tuple[str, Node]]:
    """Each pinned URL that the shard has, with a tree that matches its page under the query's filters."""
    if not tuning.pins:
        return []
    parts = conjuncts(parse(query))
    texts = [part for part in parts if isinstance(part, Text) and part.field is None]
    pins: dict[bytes, tuple[str, Node]] = {}
    for url in tuning.pins.get(words_of(texts), ()):
        spellings = [_page_at(url), _page_at(url.partition("#")[0]), *pages_meant_by(url)]
        if page := next((each for each in spellings if count_matches(shard, each, safe=False)), None):
            pins.setdefault(
                page.terms[0], (url, all_of([page, *(part for part in parts if part not in texts)]))
            )
    return list(pins.values())


def _page_at(url: str) -> Terms:
    return Terms([location(*site_and_path(url))], (LOCATION,))


def _among_matches(
    plain: QueryExecution, request: SearchRequest, pins: list[tuple[str, Node]]
) -> QueryExecution:
    """The same query, but the pinned pages are matches too. They get no better place."""
    matching = Or([plain.matching, *(page for _, page in pins)])
    return QueryExecution(plain.shard, request, plain.query, plain.tree, matching)


def _pinned_search(shard: Shard, query: str, request: SearchRequest, tuning: Tuning) -> Results | None:
    """The pinned pages, and then all other matches. None if the query has no pin. It is never corrected."""
    if not (pins := _pins(shard, query, tuning)):
        return None
    request = replace(request, correct=False)
    plain, was_relaxed = execute(shard, query, replace(request, offset=0, limit=1))
    if request.sort == "date":
        execution = _among_matches(plain, request, pins)
        return execution.results(query, was_relaxed or execution.total > plain.total)
    pinned, hidden = _pinned_hits(plain, pins)

    offset, end = request.offset, request.offset + request.limit
    within = [request.within_tree()] if request.within else []
    others = And([*within, *(Not(page) for _, page in pins)])
    start, stop = max(offset - len(pinned), 0), max(end - len(pinned), 0)
    results = run_search(shard, query, replace(request, offset=start, limit=stop - start, within=others))
    if results.relaxed and not was_relaxed:  # only pinned pages match
        results = Results(query, 0, [], missing_shards=shard.missing)
    results.hits = [*pinned[offset:end], *results.hits]
    results.total, results.hidden = results.total + len(pinned), results.hidden + hidden
    results.more |= end < len(pinned)
    results.relaxed |= was_relaxed or results.total > plain.total  # a pinned page lacks a word
    return results


def _pinned_hits(plain: QueryExecution, pins: list[tuple[str, Node]]) -> tuple[list[Hit], int]:
    """The pinned hits that pass the filters, scored above the best match, and how many safe search hides."""
    request = replace(plain.request, limit=len(pins) + 1, fold=False, explain=False)
    hits: list[Hit] = []
    hidden = 0
    for url, page in pins:
        results = QueryExecution(plain.shard, request, plain.query, plain.tree, page).results(plain.query)
        for hit in results.hits if "#" in url else ():
            hit.link, hit.heading = url, ""
        hits += results.hits
        hidden += results.hidden
    for rank, hit in enumerate(reversed(hits), 1):
        hit.score = rank + max((score for score, _, _ in plain.candidates), default=0.0)
        hit.explanation = {f"pinned for {plain.query!r}": hit.score} if plain.request.explain else None
    return hits, hidden


def _explain_synonyms(shard: Shard, results: Results, request: SearchRequest, tuning: Tuning) -> None:
    """Name the synonyms that each hit has. Their share is in that of the words that they stand for."""
    pages = Or([_page_at(hit.url) for hit in results.hits])
    listing = SearchRequest(2 * len(results.hits), rank="bm25", snippets=False, safe=request.safe)
    for texts, synonym in tuning.synonyms_in(
        parse(results.corrected or results.query), shard.statistics.stemmers
    ):
        having = And([synonym, pages])
        urls = {hit.url for hit in QueryExecution(shard, listing, "", having, having).results("").hits}
        found, typed = (b" ".join(words).decode() for words in (synonym.words, words_of(texts)))
        for hit in results.hits:
            if hit.url in urls:
                hit.explanation = {f"synonym {found!r} counts as {typed!r}": 0.0, **(hit.explanation or {})}
