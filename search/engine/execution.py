"""One run of one query tree, from its plan to its hits."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from search.analysis.tokens import utf8
from search.engine.duplicates import attach_duplicates
from search.engine.second_tier import second_tier
from search.engine.tuning import Tuning
from search.executor.passages import SnippetTerms
from search.executor.program import COLLECT
from search.executor.shard import Candidate, Shard, counted_plan
from search.executor.similarity import UNSCORED
from search.query.leaves import phrase
from search.query.parser import parse
from search.query.relaxing import is_stop_word
from search.query.tree import And, Node, Terms, Text, wanted
from search.ranking.groups import TopGroups
from search.ranking.meaning import Meaning
from search.ranking.newest import NewestFirstRanker
from search.ranking.plain import PLAIN_RANKINGS
from search.ranking.ranker import DefaultRanker
from search.results import Hit, Results
from search.shards.local_shard import LocalShard
from search.snippets.terms import plan_snippet_terms, significant_texts, with_question

_OPERATOR = re.compile(r"(?i)\b(?:and|or)\b")


class SearchRequest(Struct, gc=False):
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

    def only_counting(self) -> "SearchRequest":
        """The same request, for the matches of both tiers but no hit."""
        return replace(self, limit=0, offset=0, rank="bm25", sort="relevance", saves_matches=True)

    def within_tree(self) -> Node:
        return parse(self.within) if isinstance(self.within, str) else self.within


_COUNT_ONLY = SearchRequest(limit=0, match="all", rank="bm25")


class QueryExecution:
    """One run of a query. `tree` is the query as parsed, and `matching` is what a hit must match."""

    candidates: list[Candidate]
    total: int
    hidden: int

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
        self.found = self.total + self.hidden

    def _rank_plainly(self, matching: Node, anchors: bool, count: int) -> None:
        shard, request = self.shard, self.request
        plan, bound = counted_plan(
            shard, matching, PLAIN_RANKINGS[request.rank], anchors, request.saves_matches
        )
        self.plan = plan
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
        if self._meaning:  # scoring the common words is most of a question's work, and improves nothing
            leaves = [leaf for leaf in leaves if not is_stop_word(leaf)] or leaves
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
        start, stop = request.offset, request.offset + request.limit
        shown = self.candidates[start:stop]
        terms = self._snippet_terms() if request.snippets and shown else None
        hits = shard.describe(shown, terms)
        if self.groups and (duplicates := self.groups.duplicates(start, stop)):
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


def is_quotation(shard: Shard, query: str) -> bool:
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
