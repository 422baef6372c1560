"""Runs one search: the query as typed and, if that finds nothing, corrected and then relaxed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from search.analysis.tokens import utf8
from search.engine.duplicates import attach_duplicates
from search.engine.neighbours import NEIGHBOURS, neighbours, query_vectors
from search.engine.second_tier import second_tier
from search.engine.spelling import correct
from search.engine.tuning import Tuning
from search.engine.variants import add_variants
from search.executor.passages import SnippetTerms
from search.executor.planner import Plan
from search.executor.program import COLLECT
from search.executor.shard import Candidate, Shard
from search.executor.similarity import UNSCORED
from search.query.leaves import pages_meant_by, phrase
from search.query.parser import parse
from search.query.relaxing import any_words, is_question, relaxed, required
from search.query.tree import And, Node, Or, Terms, Text, all_of, wanted
from search.ranking.groups import TopGroups
from search.ranking.meaning import Meaning
from search.ranking.newest import NewestFirstRanker
from search.ranking.plain import PLAIN_RANKINGS
from search.ranking.ranker import DefaultRanker
from search.results import Hit, Results
from search.shards.local_shard import LocalShard
from search.snippets.terms import plan_snippet_terms, significant_texts, with_question

_OPERATOR = re.compile(r"(?i)\b(?:and|or)\b")


@dataclass(slots=True)
class SearchRequest:
    """See `Searcher.search`."""

    limit: int = 10
    offset: int = 0
    match: str = "auto"
    rank: str = "default"
    snippets: bool = True
    safe: bool = True
    fold: bool = True
    correct: bool = True
    explain: bool = False
    within: str | Node = ""
    sort: str = "relevance"
    tuning: Tuning | None = None
    saves_matches: bool = False  # find the set of all matches instead of ranking them; see `match_set`
    suggestion: str | None = None  # for the results; spelling correction sets it

    def within_tree(self) -> Node:
        return parse(self.within) if isinstance(self.within, str) else self.within


_COUNT_ONLY = SearchRequest(limit=0, match="all", rank="bm25")
_ALL_MATCHES = SearchRequest(limit=0, match="all", rank="bm25", safe=False, saves_matches=True)


class QueryExecution:
    """One run of a query. `tree` is the query as parsed, and `matching` is what a hit must match."""

    candidates: list[Candidate]
    total: int

    def __init__(
        self,
        shard: Shard,
        request: SearchRequest,
        query: str,
        tree: Node,
        matching: Node,
        meaning: Meaning | None = None,
    ) -> None:
        self.shard, self.request, self.query, self.tree = shard, request, query, tree
        self.matching, self._meaning = matching, meaning
        if request.within:
            matching = And([matching, request.within_tree()])
        anchors, count = request.match == "auto", request.offset + request.limit
        self.groups: TopGroups | None = None
        self.ranker: DefaultRanker | None = None
        if request.rank == "default" or request.sort == "date":
            self._rank_by_signals(matching, anchors, count)
        else:
            self._rank_plainly(matching, anchors, count)
        if request.rank == "default" and self.plan.has_boilerplate:
            room = count + 1 - len(self.candidates) if self.groups or self.total < count else 0
            found, self.total, self.hidden = second_tier(
                shard, matching, anchors, request.safe, self.total, room
            )
            self.candidates = self.candidates + found

    def _rank_plainly(self, matching: Node, anchors: bool, count: int) -> None:
        shard, request = self.shard, self.request
        plan = self.plan = Plan(shard.statistics, PLAIN_RANKINGS[request.rank], request.saves_matches)
        bound = plan.bind(matching, anchors)
        plan.counts = shard.count(plan.lookups)
        if request.saves_matches:
            plan.match(bound, UNSCORED)
            plan.save_matches()
            plan.emit(COLLECT, 0, 0)
        else:
            plan.find(bound)
        plan.check_work()
        self.candidates, self.total, self.hidden, self.matches = shard.top(plan, count, request.safe)

    def _rank_by_signals(self, matching: Node, anchors: bool, count: int) -> None:
        leaves = list(wanted(self.tree))
        typed, request = _typed(self.query, leaves), self.request
        by_date = request.sort == "date"
        kind = NewestFirstRanker if by_date else DefaultRanker
        ranker = kind(
            self.shard, matching, anchors, request.safe, leaves, typed, request.fold or by_date, self._meaning
        )
        if request.fold and request.rank == "default":
            self.groups = TopGroups(self.shard, ranker, count + 1)
            self.candidates = self.groups.leaders
        else:
            self.candidates = ranker.best(count)
        self.ranker, self.plan, self.total, self.hidden = ranker, ranker.plan, ranker.total, ranker.hidden

    def results(self, query: str, was_relaxed: bool = False) -> Results:
        request = self.request
        more = (len(self.candidates) if self.groups else self.total) > request.offset + request.limit
        corrected = None if self.query == query else self.query
        missing = self.shard.missing
        results = Results(
            query, self.total, [], more, corrected, was_relaxed, self.hidden, missing, request.suggestion
        )
        if request.snippets or request.explain or type(self.shard) is not LocalShard:
            results.hits = self._hits()
        else:  # only URLs and titles are left to read, and a shard never changes
            results.defer_hits(self._hits)
        return results

    def _hits(self) -> list[Hit]:
        request, shard = self.request, self.shard
        page = slice(request.offset, request.offset + request.limit)
        shown = self.candidates[page]
        terms = self._snippet_terms() if request.snippets and shown else None
        hits = shard.describe(shown, terms)
        if self.groups and any(duplicates := self.groups.duplicates(page.start, page.stop)):
            attach_duplicates(shard, hits, duplicates, terms)
        if request.explain:
            plain = ({request.rank: hit.score} for hit in hits)
            boosts = [request.tuning.boost_of(hit.url) if request.tuning else 1.0 for hit in hits]
            explained = self.ranker.explain(shown, boosts) if self.ranker else plain
            for hit, shares in zip(hits, explained, strict=True):
                hit.explanation = shares
        return hits

    def _snippet_terms(self) -> SnippetTerms:
        """Plan the snippets. A relaxed query adds its pieces, such as the words of an identifier."""
        leaves = list(wanted(self.tree))
        typed = _typed(self.query, leaves) if len(leaves) > 1 else ()
        if self.matching is not self.tree:
            parsed = set(map(id, leaves))
            leaves += [piece for piece in wanted(self.matching) if id(piece) not in parsed]
        sought = plan_snippet_terms(self.shard, self.query, leaves, typed)
        if not self._meaning:
            return sought
        words = " ".join(word.decode() for text in significant_texts(leaves, (None,)) for word in text.words)
        return with_question(sought, words, len(typed) > 1, least_score=self.candidates[0][0])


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
    needs_relaxing = not found or (
        is_question(execution.query, tree) and not _is_quotation(shard, execution.query)
    )
    if needs_relaxing:
        loose, meaning = relaxed(tree), None
        if _is_helped(request):
            loose, meaning = _with_neighbours(shard, request, execution.query, tree, loose)
        if meaning or loose != tree:
            second = QueryExecution(shard, request, execution.query, tree, loose, meaning)
            if second.total or second.hidden:
                return second, loose != tree
    return execution, False


def _with_neighbours(
    shard: Shard, request: SearchRequest, query: str, tree: Node, loose: Node
) -> tuple[Node, Meaning | None]:
    """Add to a relaxed query the pages that are nearest in meaning.

    They are chosen regardless of `within` and safe search, so that the counts of filters add up.
    """
    if not (queries := query_vectors(shard, query, tree)):
        return loose, None
    needed = required(tree)
    if (needed or request.within) and not is_question(query, tree):
        words = all_of([leaf for leaf in wanted(tree) if isinstance(leaf, Text) and leaf.is_loose])
        if count_matches(shard, words):  # the pages use these very words, so only the filters left none
            return loose, Meaning(queries)
    among = QueryExecution(shard, _ALL_MATCHES, "", needed, needed).matches if needed else None
    if not (near := neighbours(shard, queries, tree, among)):
        return loose, Meaning(queries)
    near = And([needed, near]) if needed else near
    listing = SearchRequest(
        2 * NEIGHBOURS * len(queries), rank="count", safe=request.safe, within=request.within
    )
    return Or([loose, near]), Meaning(queries, QueryExecution(shard, listing, "", near, near).candidates)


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


def _is_quotation(shard: Shard, query: str) -> bool:
    """Whether some page has the query word for word, as it would a pasted error message."""
    whole = phrase(utf8(query))
    return bool(whole and count_matches(shard, whole))


def count_matches(shard: Shard, tree: Node, safe: bool = True) -> int:
    return QueryExecution(shard, replace(_COUNT_ONLY, safe=safe), "", tree, tree).total


def _typed(query: str, leaves: list[Text | Terms]) -> Sequence[bytes]:
    """The query's words as one phrase, keeping "and" and "or", as in the heading CREATE OR REPLACE."""
    words = [word for leaf in leaves if isinstance(leaf, Text) for word in leaf.words]
    if len(leaves) > 1 and _OPERATOR.search(query) and (whole := phrase(utf8(query))):
        joined = [word for word in whole.words if word in words or word in (b"and", b"or")]
        return joined if len(joined) == len(whole.words) else words
    return words
