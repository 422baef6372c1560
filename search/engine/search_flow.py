"""Runs one search: the query as typed and, if that finds nothing, corrected and then relaxed."""

from dataclasses import replace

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
    tree = _parsed(shard, query, request)
    if request.match != "auto":
        matching = any_words(tree) if request.match == "any" else tree
        return QueryExecution(shard, request, query, tree, matching), False

    if "/" in query:
        tree = _as_address(shard, query) or tree
    execution = QueryExecution(shard, request, query, tree, tree)
    found = execution.total or execution.hidden
    if request.correct and (not found or execution.plan.has_dead_end):  # else the index has every word
        corrected_query, suggestion = correct(shard, query, tree, not found, request.safe)
        request = execution.request = replace(request, suggestion=suggestion)
        if corrected_query:
            tree = _parsed(shard, corrected_query, request)
            execution = QueryExecution(shard, request, corrected_query, tree, tree)
            found = execution.total or execution.hidden
    if is_question(execution.query, tree):
        needs_relaxing = not found or not is_quotation(shard, execution.query)
    else:
        needs_relaxing, has_few = not found, execution.total + execution.hidden <= FEW_MATCHES
        may_be_poor = has_few and (found or request.within) and _is_helped(request)
        if may_be_poor and (wider := with_outranking(shard, execution.query, tree)):
            second = QueryExecution(shard, request, execution.query, tree, wider)
            if second.total + second.hidden > execution.total + execution.hidden:
                return second, True
    if needs_relaxing:
        loose, meaning = (
            with_neighbours(shard, request, execution.query, tree)
            if _is_helped(request)
            else (relaxed(tree), None)
        )
        if meaning or loose != tree:
            second = QueryExecution(shard, request, execution.query, tree, loose, meaning)
            if second.total or second.hidden:
                return second, loose != tree
    return execution, False


def _is_helped(request: SearchRequest) -> bool:
    """Whether variants and meaning apply. The plain rankings get neither, so that they stay exact."""
    return request.match == "auto" and (request.rank == "default" or request.saves_matches)


def _parsed(shard: Shard, query: str, request: SearchRequest) -> Node:
    tree = add_variants(shard, query, parse(query)) if _is_helped(request) else parse(query)
    return request.tuning.add_synonyms(tree, shard.statistics.stemmers) if request.tuning else tree


def _as_address(shard: Shard, query: str) -> Node | None:
    """If the query is the URL of an indexed page, match that page and those that mention it."""
    for page in pages_meant_by(query):
        if count_matches(shard, page) and (mention := phrase(utf8(query.partition("#")[0]))):
            return Or([page, mention])
    return None
