"""Adds to a query some chosen pages that lack its words.

They are chosen regardless of `within` and safe search, so that the counts of filters add up.
"""

from collections.abc import Sequence

from search.engine.execution import QueryExecution, SearchRequest, count_matches, is_quotation
from search.engine.neighbours import neighbours, query_vectors
from search.executor.shard import Candidate, Shard
from search.index.fields import LOCATION
from search.index.locations import location, site_and_path
from search.query.relaxing import is_question, relaxed, required
from search.query.tree import And, Node, Or, Terms, Text, all_of, wanted
from search.ranking.meaning import Meaning

FEW_MATCHES = 10  # with more, one of them is seldom poor
_MAX_OUTRANKING = 3
_ROUNDING = 1.001

_ALL_MATCHES = SearchRequest(limit=0, match="all", rank="bm25", safe=False, saves_matches=True)
_BEST_FEW = SearchRequest(limit=_MAX_OUTRANKING, safe=False, fold=False)


def with_neighbours(
    shard: Shard, request: SearchRequest, query: str, tree: Node
) -> tuple[Node, Meaning | None]:
    """The relaxed query, which the pages that are nearest in meaning match too."""
    loose, needed = relaxed(tree), required(tree)
    if not (queries := query_vectors(shard, query, tree)):
        return loose, None
    asks = is_question(query, tree)
    is_filtered = (needed or request.within) and not asks
    if is_filtered and count_matches(shard, all_of(_plain_words(tree))):  # only the filters left no page
        return loose, Meaning(queries)
    among = QueryExecution(shard, _ALL_MATCHES, "", needed, needed).matches if needed else None
    if not (near := neighbours(shard, queries, tree, asks, among)):
        return loose, Meaning(queries)
    pages = _matching_only(shard, near, needed)
    listing = SearchRequest(2 * len(near), rank="count", safe=request.safe, within=request.within)
    return Or([loose, pages]), Meaning(queries, QueryExecution(shard, listing, "", pages, pages).candidates)


def with_outranking(shard: Shard, query: str, tree: Node) -> Node | None:
    """The query, or the pages that lack a word and still score above each of its few matches, if any do."""
    if type(tree) is not And or len(_plain_words(tree)) < 2 or is_quotation(shard, query):
        return None
    whole = QueryExecution(shard, _BEST_FEW, query, tree, tree)
    if not (0 < whole.total <= FEW_MATCHES and (to_beat := _ROUNDING * whole.candidates[0][0])):
        return None
    best = QueryExecution(shard, _BEST_FEW, query, tree, relaxed(tree)).candidates[:_MAX_OUTRANKING]
    better = [candidate for candidate in best if candidate[0] > to_beat]
    return Or([tree, _matching_only(shard, better, required(tree))]) if better else None


def _plain_words(tree: Node) -> list[Text]:
    return [leaf for leaf in wanted(tree) if isinstance(leaf, Text) and leaf.is_loose]


def _matching_only(shard: Shard, pages: Sequence[Candidate], needed: Node | None) -> Node:
    """A tree that matches these pages. URLs that differ only in scheme match alike, so `needed` is kept."""
    places = dict.fromkeys(location(*site_and_path(hit.url)) for hit in shard.describe(pages, None))
    either = Or([Terms([place], (LOCATION,)) for place in places])
    return And([needed, either]) if needed else either
