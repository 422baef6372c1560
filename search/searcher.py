"""`Searcher`, the Python interface for searching."""

import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Self, TypeVar, TypeVarTuple

from search.analysis.tokenizer import MAX_IDENTIFIER_BYTES
from search.analysis.tokens import utf8
from search.common.config import Config, ConfigWatcher, config_for, read_config
from search.document import Document
from search.engine.execution import QueryExecution, SearchRequest
from search.engine.search_flow import run_search
from search.engine.spelling import completions, respell_last_word
from search.engine.tuned_search import count_as_typed, match_set, run_tuned_search
from search.engine.tuning import Tuning
from search.engine.variants import add_variants
from search.errors import QueryError, ShardDownError, UsageError
from search.executor.shard import Shard
from search.jit import waiting_for_compiler
from search.moderation.readers import group_names
from search.query.leaves import phrase
from search.query.limits import MATCHES, MAX_EXPLAINED_LENGTH, MAX_QUERY_LENGTH, RANKS, SORTS
from search.query.parser import parse
from search.query.tree import And, Not, Text, variant_texts, wanted
from search.results import Hit, Overview, Results, Span
from search.shards.reloader import Groups, Reloader
from search.snippets.highlight import highlight

_RETRIES = 2  # of a call during which shards go down

Directory = str | os.PathLike[str]
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Searcher:
    """Searches one data directory, or several as one. Each call sees the latest whole commit.

    `config` is a `tse.toml`: by default that of the current folder, if it names one of the directories.
    A searcher sees all pages, as the owner does. Safe to share between threads.
    Failures are subclasses of `search.errors.TseError`.
    """

    def __init__(
        self,
        data: Directory | Iterable[Directory] = "data",
        config: Directory | Config | ConfigWatcher | None = None,
    ) -> None:
        directories = [Path(one) for one in ([data] if isinstance(data, str | os.PathLike) else data)]
        if not directories:
            raise UsageError("name at least one data directory")
        if isinstance(config, str | os.PathLike):
            config = read_config(Path(config).absolute())
        if not isinstance(config, ConfigWatcher):
            config = ConfigWatcher(config or config_for(directories))
        self._config = config
        self._tunings = [Tuning(config.config)]  # a list of one, which `for_groups` shares
        self._groups: Groups = None
        self._source: Reloader | None = Reloader(directories, config)

    def for_groups(self, groups: Iterable[str]) -> Self:
        """A searcher that sees only what a member of these groups may read. It shares this one's files."""
        searcher = object.__new__(type(self))
        vars(searcher).update(
            vars(self), _groups=group_names([groups] if isinstance(groups, str) else groups)
        )
        return searcher

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the index files. Searches in progress finish first."""
        self._source = None

    def search(
        self,
        query: str,
        limit: int = 10,
        offset: int = 0,
        match: str = "auto",
        rank: str = "default",
        snippets: bool = True,
        *,
        safe: bool = True,
        fold: bool = True,
        correct: bool = True,
        explain: bool = False,
        within: str = "",
        sort: str = "relevance",
    ) -> Results:
        """Search for a query. docs/searching.md describes queries, `match`, `rank` and `sort`.

        `safe` hides adult pages, `fold` groups near-duplicates under the default ranking, `correct` lets
        `match="auto"` fix unknown words, and `within` is a second query that every hit must also match.
        """
        if limit < 0 or offset < 0:
            raise UsageError("limit and offset cannot be negative")
        if match not in MATCHES:
            raise UsageError(f"match is {match!r}, but must be one of {', '.join(MATCHES)}")
        if rank not in RANKS:
            raise UsageError(f"rank is {rank!r}, but must be one of {', '.join(RANKS)}")
        if sort not in SORTS:
            raise UsageError(f"sort is {sort!r}, but must be one of {', '.join(SORTS)}")
        if explain and len(query) > MAX_EXPLAINED_LENGTH:
            raise QueryError(f"a query can be explained only up to {MAX_EXPLAINED_LENGTH} characters")
        request = SearchRequest(
            limit, offset, match, rank, snippets, safe, fold, correct, explain, within, sort
        )
        try:  # as `_ask` does, but a direct call is faster
            return self._run(self._shard(), query, request)
        except ShardDownError:
            return self._ask_again(self._run, query, request)

    def get_pages(
        self, positive: Iterable[str] = (), negative: Iterable[str] = (), limit: int = 10
    ) -> list[Hit]:
        """The best pages whose own text has every positive word and no negative one.

        An entry is never query syntax. An entry of several words is a phrase.
        """
        if limit < 0:
            raise UsageError("limit cannot be negative")
        needed = _entries(positive)
        if sum(len(text.words) for text in needed) > MAX_QUERY_LENGTH:
            raise QueryError(f"there are more than {MAX_QUERY_LENGTH:,} positive words")
        tree = And([*needed, *map(Not, _entries(negative))])
        request = SearchRequest(limit, match="all", fold=False)
        return self._ask(lambda shard: QueryExecution(shard, request, "", tree, tree).results("").hits)

    def suggest(self, text: str, limit: int = 8, safe: bool = True, *, within: str = "") -> list[str]:
        """Queries that finish the last word of `text`, the most common first. Each has hits `within`."""
        if len(text) > MAX_QUERY_LENGTH - MAX_IDENTIFIER_BYTES:
            return []
        count = limit if text.isalnum() else 4 * limit
        queries = self._ask(
            lambda shard: completions(shard, text, count, safe, match_set(shard, within, safe))
        )
        if not text.isalnum():  # the earlier words may leave a completion with no hits
            request = SearchRequest(0, match="all", rank="bm25", snippets=False, safe=safe, within=within)
            try:
                totals = self._ask(
                    lambda shard: {each: self._run(shard, each, request).total for each in queries}
                )
            except QueryError:
                return []
            queries = sorted(filter(totals.get, queries), key=lambda query: -totals[query])
        return self._ask(respell_last_word, text, queries[:limit], safe)

    def page(self, url: str, safe: bool = True) -> Document | None:
        """The stored text of a page, unless it is unknown, banned or hidden, or asks not to be shown."""
        document = self._ask(lambda shard: shard.page(url, safe))
        if document is None or not document.has_saved_text:
            return None
        return replace(document, nosnippet_text="")

    def has_page(self, url: str, safe: bool = True) -> bool:
        """Whether a search can find the page at this URL."""
        return self._ask(lambda shard: shard.page(url, safe)) is not None

    def highlight(self, text: str, query: str) -> list[Span]:
        """The slices of any text that a query's words match."""
        tree = self._ask(lambda shard: add_variants(shard, query, parse(query)))
        stemmers, tuning = self._ask(lambda shard: shard.statistics.stemmers), self._tuning()
        return highlight(
            text, list(wanted(tuning.add_synonyms(tree, stemmers) if tuning else tree)), stemmers
        )

    def ends_with_whole_word(self, query: str) -> bool:
        """Whether the pages write the query's last word in another way, a sign that it is finished."""
        leaves = list(wanted(self._ask(lambda shard: add_variants(shard, query, parse(query)))))
        if not (leaves and isinstance(last := leaves[-1], Text)):
            return False
        return any(not variant.words[0].startswith(last.words[-1]) for variant in variant_texts(last))

    def count_as_typed(self, query: str, *, within: str = "") -> int:
        """How many pages, adult ones too, match with no correction or relaxing. Variants and pins count."""
        return self._ask(lambda shard: count_as_typed(shard, query, within, self._tuning()))

    def overview(self, safe: bool = True) -> Overview:
        return self._ask(lambda shard: shard.overview(safe))

    def facets(self, query: str, match: str = "auto", *, safe: bool = True, within: str = "") -> Overview:
        """Like `overview`, for the pages that `search` finds without correction. The query may be empty."""
        return self._ask(
            lambda shard: shard.overview(safe, match_set(shard, query, safe, match, within, self._tuning()))
        )

    def warm_up(self, wait: bool = True) -> None:
        """Load the kernels now, instead of in the first search. `wait` for any that must be compiled."""
        with waiting_for_compiler() if wait else nullcontext():
            self.search("warm or -up", limit=1, match="all")
            self._ask(lambda shard: shard.group_members(match_set(shard, "warm or -up", True), (), b"", 0))

    def _run(self, shard: Shard, query: str, request: SearchRequest) -> Results:
        if (tuning := self._tuning()) is None:
            return run_search(shard, query, request)
        return run_tuned_search(shard, query, request, tuning)

    def _tuning(self) -> Tuning | None:
        """Call it after `_shard`, which takes up edits of the file."""
        if (config := self._config.config).file is None:
            return None
        if self._tunings[0].config is not config:
            self._tunings[0] = Tuning(config)
        return self._tunings[0]

    def _shard(self) -> Shard:
        if (source := self._source) is None:
            raise UsageError("the searcher is closed")
        return source.current(self._groups)

    def _ask(self, ask: Callable[[Shard, *Arguments], T], *arguments: *Arguments) -> T:
        """Call `ask` with the current shard. If a shard of a cluster goes down, retry without it."""
        try:
            return ask(self._shard(), *arguments)
        except ShardDownError:
            return self._ask_again(ask, *arguments)

    def _ask_again(
        self, ask: Callable[[Shard, *Arguments], T], *arguments: *Arguments, retries: int = _RETRIES
    ) -> T:
        if source := self._source:
            source.invalidate()
        try:
            return ask(self._shard(), *arguments)
        except ShardDownError:
            if retries == 1:
                raise
            return self._ask_again(ask, *arguments, retries=retries - 1)


def _entries(entries: Iterable[str]) -> list[Text]:
    nodes = []
    for entry in sorted([entries] if isinstance(entries, str) else entries):
        if len(entry) > MAX_QUERY_LENGTH:
            raise QueryError(f"an entry has {len(entry):,} characters; the limit is {MAX_QUERY_LENGTH:,}")
        if not (text := phrase(utf8(entry))):
            raise QueryError(f"{entry!r} has no word to search for")
        nodes.append(text)
    return nodes
