"""Runs one search: the query as typed and, if that finds nothing, corrected and then relaxed."""

from msgspec.structs import replace

from search.analysis.tokens import utf8
from search.engine.execution import QueryExecution, SearchRequest, count_matches, is_quotation
from search.engine.partial_matches import FEW_MATCHES, with_neighbours, with_outranking
from search.engine.spelling import correct
from search.engine.variants import add_variants
from search.executor.shard import Shard
from search.query.leaves import pages_meant_by, phrase
from search.query.parser import parse
from search.query.relaxing import any_words, is_question, relaxed
from search.query.tree import Node, Or
from search.results import Results


def run_search(shard: Shard, query: str, request: SearchRequest) -> Results:
    execution, was_relaxed = execute(shard, query, request)
    return execution.results(query, was_relaxed)


def execute(shard: Shard, query: str, request: SearchRequest) -> tuple[QueryExecution, bool]:
    """The execution whose results are to be shown, and whether it is that of the relaxed query."""
    tree = parsed(shard, query, request)
    if request.match != "auto":
        matching = any_words(tree) if request.match == "any" else tree
        return QueryExecution(shard, request, query, tree, matching), False

    if "/" in query:
        tree = _as_address(shard, query) or tree
    asks = is_question(query, tree)
    # A question is nearly always relaxed, so its exact matches are only counted at first.
    is_counted = asks and _is_helped(request)
    trial = request.only_counting() if is_counted else request
    exact = QueryExecution(shard, trial, query, tree, tree)
    if request.correct and (not exact.found or exact.plan.has_dead_end):  # else the index has every word
        corrected_query, suggestion = correct(shard, query, tree, not exact.found, request.safe)
        request = replace(request, suggestion=suggestion)
        trial = exact.request = replace(trial, suggestion=suggestion)
        if corrected_query:
            query, tree = corrected_query, parsed(shard, corrected_query, request)
            exact, asks = QueryExecution(shard, trial, query, tree, tree), is_question(query, tree)
    may_be_poor = not asks and exact.found <= FEW_MATCHES and (exact.found or request.within)
    if may_be_poor and _is_helped(request) and (wider := with_outranking(shard, query, tree)):
        second = QueryExecution(shard, request, query, tree, wider)
        if second.found > exact.found:
            return second, True
    if not exact.found or (asks and not is_quotation(shard, query)):
        loose, meaning = (
            with_neighbours(shard, request, query, tree) if _is_helped(request) else (relaxed(tree), None)
        )
        if meaning or loose != tree:
            second = QueryExecution(shard, request, query, tree, loose, meaning)
            if second.found:
                return second, loose != tree
    return QueryExecution(shard, request, query, tree, tree) if is_counted else exact, False


def _is_helped(request: SearchRequest) -> bool:
    """Whether variants and meaning apply. The plain rankings get neither, so that they stay exact."""
    return request.match == "auto" and (request.rank == "default" or request.saves_matches)


def parsed(shard: Shard, query: str, request: SearchRequest) -> Node:
    """The query's tree, with the variants and synonyms of its words."""
    tree = add_variants(shard, query, parse(query)) if _is_helped(request) else parse(query)
    return request.tuning.add_synonyms(tree, shard.statistics.stemmers) if request.tuning else tree


def _as_address(shard: Shard, query: str) -> Node | None:
    """If the query is the URL of an indexed page, match that page and those that mention it."""
    for page in pages_meant_by(query):
        if count_matches(shard, page) and (mention := phrase(utf8(query.partition("#")[0]))):
            return Or([page, mention])
    return None
