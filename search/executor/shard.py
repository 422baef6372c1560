"""The interface of a shard. Every argument and result can be sent to another process."""

from array import array
from collections.abc import Iterable, Sequence
from operator import itemgetter
from re import Pattern
from typing import Any, NamedTuple, Protocol

from search.document import Document
from search.executor.lookups import Lookups
from search.executor.passages import SnippetTerms
from search.executor.planner import Plan
from search.executor.similarity import Scorer, Statistics
from search.index.arrayfile import Array
from search.query.tree import Node
from search.results import Hit, Overview

# Score, key and address. Tuples sort in the order of rank, worst first. Only the shard can read an address.
Candidate = tuple[float, int, int]
_ADDRESS = itemgetter(2)
MatchSet = Any  # all matches of a query. Only the shard that made it can read it.
# A page's length and key, which order the samples, and its spellings, each with whether it is mid-sentence.
SpellingSample = tuple[int, int, list[tuple[str, bool]]]
SAMPLED_PAGES = 3
SHORT_PAGE = 2000  # words; a longer page is sampled only if no shorter one has the word


class QueryVector(NamedTuple):
    model: str
    vector: Array
    words: int  # how many it was made from


class Shard(Protocol):
    """A snapshot of some pages. `safe` leaves out the adult ones."""

    statistics: Statistics
    missing: int  # shards of a cluster that belong here, and are down

    def count(self, lookups: Lookups) -> "array[int]":
        """The doc_freq of each slot's term."""

    def top(self, plan: Plan, count: int, safe: bool) -> tuple[list[Candidate], int, int, MatchSet]:
        """The best matches, best first; how many match; how many more `safe` hid; and any saved matches."""

    def rescore(self, plan: Plan, addresses: Sequence[int]) -> Sequence[float]:
        """Score these pages with a program that starts with SELECT and ends with REPORT."""

    def newest(self, matches: MatchSet, count: int) -> list[Candidate]:
        """The newest matches that have a date, newest first, each with its date in place of a score."""

    def nearest(self, query: QueryVector, count: int, among: MatchSet) -> list[Candidate]:
        """The pages whose vectors' signs are most like the query's, nearest first. Adult pages count."""

    def compare(self, query: QueryVector, addresses: Sequence[int]) -> Array:
        """A row for each page: the cosine of its nearest chunk, and then its vector. Zeros if it has none."""

    def sketches(self, addresses: Sequence[int]) -> bytes:
        """The MinHash sketches of these pages, concatenated."""

    def group_members(
        self, matches: MatchSet, known: Sequence[int], leaders: bytes, first: int
    ) -> list[tuple[int, int, int]]:
        """The leader, key and address of each match that collapses under a leader from the `first` on.

        `leaders` has their sketches, best first. The `known` addresses are left out. See ranking/collapse.py.
        """

    def describe(self, candidates: Sequence[Candidate], snippet_terms: SnippetTerms | None) -> list[Hit]:
        """Make hits, with snippets if there are snippet terms."""

    def forms_near(self, form: bytes, edits: int, safe: bool) -> dict[bytes, int]:
        """The words and identifiers within some edits, each with the number of pages that hold it."""

    def forms_from(self, prefix: bytes, count: int, safe: bool, among: MatchSet = None) -> dict[bytes, int]:
        """The most common words and identifiers with a prefix, each with its number of pages."""

    def forms_containing(
        self, part: bytes, pattern: Pattern[bytes], languages: Sequence[str], count: int
    ) -> list[bytes]:
        """The shortest words that hold `part` and match a pattern, on pages of these languages or of any."""

    def spellings(self, forms: Sequence[bytes], safe: bool) -> list[list[SpellingSample]]:
        """For each word or identifier, how the shortest pages that hold it spell it."""

    def page(self, url: str, safe: bool) -> Document | None: ...

    def overview(self, safe: bool, among: MatchSet = None) -> Overview:
        """Counts of all pages, or of some matches."""


def addresses_of(candidates: Iterable[Candidate]) -> list[int]:
    return [*map(_ADDRESS, candidates)]


def counted_plan(
    shard: Shard, node: Node, scorer: Scorer, anchors: bool = False, boilerplate: bool = False
) -> tuple[Plan, Node]:
    """A plan that has the shard's counts and no program yet, and the query as bound to it."""
    plan = Plan(shard.statistics, scorer, boilerplate)
    bound = plan.bind(node, anchors)
    plan.counts = shard.count(plan.lookups)
    return plan, bound
