"""Answers one query from one shard: as asked if that finds pages, else corrected, else relaxed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from search.limits import MAX_QUERY_LENGTH
from search.query.leaves import phrase
from search.query.parser import parse
from search.query.relaxing import any_words, is_question, relaxed
from search.query.spelling import correct
from search.query.tree import And, Node, Or, Terms, Text, wanted
from search.ranking.ranker import DefaultRanker, PlainRanker
from search.results import Hit, Results
from search.shards.shard import Candidate, Shard
from search.snippets.cues import cues_for
from search.text.tokens import utf8

_OPERATOR = re.compile(r"(?i)\b(?:and|or)\b")


class Options(NamedTuple):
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


class Attempt:
    """The result of one reading of the query."""

    __slots__ = ("candidates", "duplicates", "options", "query", "ranker", "shard", "tree")

    def __init__(self, shard: Shard, options: Options, query: str, tree: Node, matching: Node) -> None:
        """`tree` is the query as parsed; `matching` is what a page must satisfy."""
        self.shard, self.options, self.query, self.tree = shard, options, query, tree
        if options.within:
            matching = And([matching, parse(options.within)])
        anchors, count = options.match == "auto", options.offset + options.limit
        self.duplicates: list[list[Candidate]] = []
        self.ranker: PlainRanker | DefaultRanker
        if options.rank != "default":
            self.ranker = PlainRanker(shard, matching, anchors, options.safe, options.rank)
        else:
            leaves = list(wanted(tree))
            self.ranker = DefaultRanker(shard, matching, anchors, options.safe, leaves, _typed(query, leaves))
            if options.fold:
                groups = self.ranker.best_folded(count + 1)
                self.candidates = [group[0] for group in groups]
                self.duplicates = [group[1:] for group in groups]
                return
        self.candidates = self.ranker.best(count)

    @property
    def found_nothing(self) -> bool:
        return not (self.ranker.total or self.ranker.hidden)

    @property
    def may_have_unknown_words(self) -> bool:
        """If all words were needed and some page matched, none is unknown."""
        ranker = self.ranker
        return self.found_nothing or (
            isinstance(ranker.bound, And | Or) and not all(map(ranker.plan.estimate, wanted(ranker.bound)))
        )

    def results(self, query: str, was_relaxed: bool = False) -> Results:
        options, ranker, shard = self.options, self.ranker, self.shard
        end = options.offset + options.limit
        shown = self.candidates[options.offset : end]
        cues = cues_for(shard, list(wanted(self.tree))) if options.snippets and shown else None
        hits = shard.describe(shown, cues)
        if self.duplicates:
            _fold_under(hits, self.duplicates[options.offset : end], shard)
        if options.explain:
            for hit, candidate in zip(hits, shown, strict=True):
                is_default = isinstance(ranker, DefaultRanker)
                hit.explanation = ranker.explain(candidate) if is_default else {options.rank: hit.score}  # type: ignore[union-attr]
        more = (len(self.candidates) if self.duplicates else ranker.total) > end
        corrected = None if self.query is query else self.query
        return Results(query, ranker.total, hits, more, corrected, was_relaxed, ranker.hidden)


def answer(shard: Shard, query: str, options: Options) -> Results:
    tree = parse(query)
    if options.match != "auto":
        matching = any_words(tree) if options.match == "any" else tree
        return Attempt(shard, options, query, tree, matching).results(query)

    attempt = Attempt(shard, options, query, tree, tree)
    if options.correct and attempt.may_have_unknown_words:
        mended = correct(shard, query, tree, attempt.found_nothing, options.safe)
        if mended and len(mended) <= MAX_QUERY_LENGTH:
            tree = parse(mended)
            attempt = Attempt(shard, options, mended, tree, tree)
    needs_relaxing = attempt.found_nothing or (is_question(query) and not _is_quotation(shard, attempt))
    if needs_relaxing and (loose := relaxed(tree)) != tree:
        second = Attempt(shard, options, attempt.query, tree, loose)
        if not second.found_nothing:
            return second.results(query, was_relaxed=True)
    return attempt.results(query)


def _is_quotation(shard: Shard, attempt: Attempt) -> bool:
    """Whether some page has the query word for word, as it would a pasted error message."""
    whole = phrase(utf8(attempt.query))
    return bool(whole and Attempt(shard, _COUNT_ONLY, "", whole, whole).ranker.total)


def _typed(query: str, leaves: list[Text | Terms]) -> Sequence[bytes]:
    """The wanted words in a row, with any "and" and "or" between them: CREATE OR REPLACE is one heading."""
    words = [word for leaf in leaves if isinstance(leaf, Text) for word in leaf.words]
    if len(leaves) > 1 and _OPERATOR.search(query) and (whole := phrase(utf8(query))):
        joined = [word for word in whole.words if word in words or word in (b"and", b"or")]
        return joined if len(joined) == len(whole.words) else words
    return words


def _fold_under(hits: list[Hit], duplicates: list[list[Candidate]], shard: Shard) -> None:
    twins = iter(shard.describe([twin for group in duplicates for twin in group], None))
    for hit, group in zip(hits, duplicates, strict=True):
        hit.duplicates = [next(twins) for _ in group]
