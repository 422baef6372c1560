"""Answers one query from one shard: as asked if that finds pages, else corrected, else relaxed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from search.analysis.tokens import utf8
from search.engine.spelling import correct
from search.executor.planner import Plan
from search.executor.shard import Candidate, Shard
from search.query.leaves import pages_meant_by, phrase
from search.query.limits import MAX_QUERY_LENGTH
from search.query.parser import parse
from search.query.relaxing import any_words, is_question, relaxed
from search.query.tree import And, Node, Or, Terms, Text, wanted
from search.ranking.plain import PLAIN_RANKINGS
from search.ranking.ranker import DefaultRanker
from search.results import Hit, Results
from search.shards.local_shard import LocalShard
from search.snippets.terms import cues_for

_OPERATOR = re.compile(r"(?i)\b(?:and|or)\b")


@dataclass(slots=True)
class Options:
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
    within: str = ""


_COUNT_ONLY = Options(limit=0, match="all", rank="bm25")


class QueryExecution:
    """The result of one reading of the query. `tree` is the query as parsed; `matching` must be satisfied."""

    __slots__ = (
        "candidates",
        "duplicates",
        "hidden",
        "matching",
        "options",
        "plan",
        "query",
        "ranker",
        "shard",
        "total",
        "tree",
    )

    def __init__(self, shard: Shard, options: Options, query: str, tree: Node, matching: Node) -> None:
        self.shard, self.options, self.query, self.tree = shard, options, query, tree
        self.matching = matching
        if options.within:
            matching = And([matching, parse(options.within)])
        anchors, count = options.match == "auto", options.offset + options.limit
        self.duplicates: Sequence[list[Candidate]] = ()
        self.ranker: DefaultRanker | None = None
        if options.rank == "default":
            self._rank_by_signals(matching, anchors, count)
            return
        plan = self.plan = Plan(shard.statistics, PLAIN_RANKINGS[options.rank])
        bound = plan.bind(matching, anchors)
        plan.counts = shard.count(plan.lookups)
        plan.find(bound)
        self.candidates, self.total, self.hidden = shard.top(plan, count, options.safe)

    def _rank_by_signals(self, matching: Node, anchors: bool, count: int) -> None:
        leaves = list(wanted(self.tree))
        ranker = DefaultRanker(
            self.shard, matching, anchors, self.options.safe, leaves, _typed(self.query, leaves)
        )
        if self.options.fold:
            groups = ranker.best_folded(count + 1)
            self.candidates, self.duplicates = [group[0] for group in groups], [group[1:] for group in groups]
        else:
            self.candidates = ranker.best(count)
        self.ranker, self.plan, self.total, self.hidden = ranker, ranker.plan, ranker.total, ranker.hidden

    def results(self, query: str, was_relaxed: bool = False) -> Results:
        options = self.options
        more = (len(self.candidates) if self.duplicates else self.total) > options.offset + options.limit
        corrected = None if self.query == query else self.query
        results = Results(
            query, self.total, [], more, corrected, was_relaxed, self.hidden, self.shard.missing
        )
        if options.snippets or options.explain or type(self.shard) is not LocalShard:
            results.hits = self._hits()
        else:  # only labels are left to read, and a snapshot never changes
            results.defer_hits(self._hits)
        return results

    def _hits(self) -> list[Hit]:
        options, shard = self.options, self.shard
        page = slice(options.offset, options.offset + options.limit)
        shown = self.candidates[page]
        hits = shard.describe(shown, self._cues() if options.snippets and shown else None)
        if any(self.duplicates[page]):
            _fold_under(hits, self.duplicates[page], shard)
        if options.explain:
            for hit, candidate in zip(hits, shown, strict=True):
                hit.explanation = self.ranker.explain(candidate) if self.ranker else {options.rank: hit.score}
        return hits

    def _cues(self) -> Plan:
        """A relaxed query may match a mere piece of an identifier, or of a sentence without spaces."""
        leaves = list(wanted(self.tree))
        typed = _typed(self.query, leaves) if len(leaves) > 1 else ()
        if self.matching is not self.tree:
            parsed = set(map(id, leaves))
            leaves += [piece for piece in wanted(self.matching) if id(piece) not in parsed]
        return cues_for(self.shard, leaves, typed)


def answer(shard: Shard, query: str, options: Options) -> Results:
    tree = parse(query)
    if options.match != "auto":
        matching = any_words(tree) if options.match == "any" else tree
        return QueryExecution(shard, options, query, tree, matching).results(query)

    if "/" in query:
        tree = _as_address(shard, query) or tree
    attempt = QueryExecution(shard, options, query, tree, tree)
    found = attempt.total or attempt.hidden
    if options.correct and (not found or attempt.plan.has_dead_end):  # else the index has every word
        mended = correct(shard, query, tree, not found, options.safe)
        if mended and len(mended) <= MAX_QUERY_LENGTH:
            tree = parse(mended)
            attempt = QueryExecution(shard, options, mended, tree, tree)
            found = attempt.total or attempt.hidden
    needs_relaxing = not found or (
        is_question(attempt.query, tree) and not _is_quotation(shard, attempt.query)
    )
    if needs_relaxing and (loose := relaxed(tree)) != tree:
        second = QueryExecution(shard, options, attempt.query, tree, loose)
        if second.total or second.hidden:
            return second.results(query, was_relaxed=True)
    return attempt.results(query)


def _as_address(shard: Shard, query: str) -> Node | None:
    """The page at a pasted URL and those that mention it. Only the index can tell a URL from `conf.d/ssl`."""
    for page in pages_meant_by(query):
        if _count(shard, page) and (mention := phrase(utf8(query.partition("#")[0]))):
            return Or([page, mention])
    return None


def _is_quotation(shard: Shard, query: str) -> bool:
    """Whether some page has the query word for word, as it would a pasted error message."""
    whole = phrase(utf8(query))
    return bool(whole and _count(shard, whole))


def _count(shard: Shard, tree: Node) -> int:
    return QueryExecution(shard, _COUNT_ONLY, "", tree, tree).total


def _typed(query: str, leaves: list[Text | Terms]) -> Sequence[bytes]:
    """The wanted words in a row, with any "and" and "or" between them: CREATE OR REPLACE is one heading."""
    words = [word for leaf in leaves if isinstance(leaf, Text) for word in leaf.words]
    if len(leaves) > 1 and _OPERATOR.search(query) and (whole := phrase(utf8(query))):
        joined = [word for word in whole.words if word in words or word in (b"and", b"or")]
        return joined if len(joined) == len(whole.words) else words
    return words


def _fold_under(hits: list[Hit], duplicates: Sequence[list[Candidate]], shard: Shard) -> None:
    twins = iter(shard.describe([twin for group in duplicates for twin in group], None))
    for hit, group in zip(hits, duplicates, strict=True):
        hit.duplicates = [next(twins) for _ in group]
