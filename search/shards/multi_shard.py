"""Combines several shards into one."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from re import Pattern
from typing import Any, TypeVar

import numpy as np

from search.document import Document
from search.executor.lookups import Lookups
from search.executor.passages import SnippetTerms
from search.executor.planner import Plan
from search.executor.shard import SAMPLED_PAGES, Candidate, MatchSet, QueryVector, Shard, SpellingSample
from search.executor.similarity import Statistics
from search.index.arrayfile import Array
from search.index.columns import SKETCH_BYTES
from search.results import Hit, Overview
from search.shards.vocabulary import shortest_forms

T = TypeVar("T")

_SHARD_SHIFT = 40  # an address is a shard's number, then an address in that shard
_LOCAL_MASK = (1 << _SHARD_SHIFT) - 1

# Like `map`. For shards in other processes, it makes the calls concurrently.
Mapper = Callable[[Callable[[int], T], Iterable[int]], Iterable[T]]


class MultiShard:
    """A `Shard` made of others, which must not share a URL."""

    def __init__(self, shards: Sequence[Shard], mapper: Mapper[object] = map, missing: int = 0) -> None:
        self.missing = missing
        self._shards = shards
        self._mapper = mapper
        parts = [shard.statistics for shard in shards]
        self.statistics = Statistics(
            sum(part.pages for part in parts),
            tuple(map(sum, zip(*(part.field_lengths for part in parts), strict=True))),
            tuple(sorted({code for part in parts if part.pages for code in part.stemmers}))
            or parts[0].stemmers,
            all(part.uses_links for part in parts),
            models=tuple(dict.fromkeys(name for part in parts for name in part.models)),
        )

    def _ask_all(self, ask: Callable[[Shard], T]) -> list[T]:
        return list(self._mapper(lambda number: ask(self._shards[number]), range(len(self._shards))))  # type: ignore[arg-type]

    def _ask_each(self, arguments: Sequence[Any] | None, ask: Callable[[Shard, Any], T]) -> list[T]:
        """Ask each shard with its own argument, such as its part of a match set, or with None."""
        own = dict(zip(map(id, self._shards), arguments or repeat(None), strict=False))
        return self._ask_all(lambda shard: ask(shard, own[id(shard)]))

    def _ask_owners(
        self, addresses: Sequence[int], ask: Callable[[Shard, list[int]], Sequence[T]]
    ) -> list[T]:
        """Ask each shard about its places in `addresses`, and put the answers back in order."""
        places: dict[int, list[int]] = {}
        for place, address in enumerate(addresses):
            places.setdefault(address >> _SHARD_SHIFT, []).append(place)
        answers = self._mapper(lambda number: ask(self._shards[number], places[number]), places)
        by_place: dict[int, T] = dict(zip(chain(*places.values()), chain(*answers), strict=True))  # type: ignore[arg-type]
        return [by_place[place] for place in range(len(addresses))]

    def count(self, lookups: Lookups) -> "array[int]":
        return array("q", map(sum, zip(*self._ask_all(lambda shard: shard.count(lookups)), strict=True)))

    def top(self, plan: Plan, count: int, safe: bool) -> tuple[list[Candidate], int, int, MatchSet]:
        lists, totals, hidden, matches = zip(
            *self._ask_all(lambda shard: shard.top(plan, count, safe)), strict=True
        )
        return _merged(lists, count), sum(totals), sum(hidden), matches

    def newest(self, matches: MatchSet, count: int) -> list[Candidate]:
        return _merged(self._ask_each(matches, lambda shard, own: shard.newest(own, count)), count)

    def rescore(self, plan: Plan, addresses: Sequence[int]) -> Sequence[float]:
        return self._ask_owners(
            addresses,
            lambda shard, places: shard.rescore(plan, [addresses[at] & _LOCAL_MASK for at in places]),
        )

    def nearest(self, query: QueryVector, count: int, among: MatchSet) -> list[Candidate]:
        return _merged(self._ask_each(among, lambda shard, own: shard.nearest(query, count, own)), count)

    def compare(self, query: QueryVector, addresses: Sequence[int]) -> Array:
        def rows(shard: Shard, places: list[int]) -> list[Array]:
            return list(shard.compare(query, [addresses[at] & _LOCAL_MASK for at in places]))

        return np.array(self._ask_owners(addresses, rows))

    def sketches(self, addresses: Sequence[int]) -> bytes:
        def apart(shard: Shard, places: list[int]) -> list[bytes]:
            joined = shard.sketches([addresses[at] & _LOCAL_MASK for at in places])
            return [joined[at : at + SKETCH_BYTES] for at in range(0, len(joined), SKETCH_BYTES)]

        return b"".join(self._ask_owners(addresses, apart))

    def group_members(
        self, matches: MatchSet, known: Sequence[int], leaders: bytes, first: int
    ) -> list[tuple[int, int, int]]:
        jobs: list[tuple[MatchSet, list[int]]] = [(own, []) for own in matches]
        for address in known:
            jobs[address >> _SHARD_SHIFT][1].append(address & _LOCAL_MASK)
        parts = self._ask_each(jobs, lambda shard, job: shard.group_members(job[0], job[1], leaders, first))
        return [
            (leader, key, number << _SHARD_SHIFT | address)
            for number, members in enumerate(parts)
            for leader, key, address in members
        ]

    def describe(self, candidates: Sequence[Candidate], snippet_terms: SnippetTerms | None) -> list[Hit]:
        local = [(score, key, address & _LOCAL_MASK) for score, key, address in candidates]
        return self._ask_owners(
            [address for _, _, address in candidates],
            lambda shard, places: shard.describe([local[at] for at in places], snippet_terms),
        )

    def forms_near(self, form: bytes, edits: int, safe: bool) -> dict[bytes, int]:
        return sum(map(Counter, self._ask_all(lambda shard: shard.forms_near(form, edits, safe))), Counter())

    def forms_from(self, prefix: bytes, count: int, safe: bool, among: MatchSet = None) -> dict[bytes, int]:
        parts = self._ask_each(among, lambda shard, own: shard.forms_from(prefix, count, safe, own))
        return sum(map(Counter, parts), Counter())

    def forms_containing(
        self, part: bytes, pattern: Pattern[bytes], languages: Sequence[str], count: int
    ) -> list[bytes]:
        parts = self._ask_all(lambda shard: shard.forms_containing(part, pattern, languages, count))
        return shortest_forms(parts, count)

    def spellings(self, forms: Sequence[bytes], safe: bool) -> list[list[SpellingSample]]:
        parts = self._ask_all(lambda shard: shard.spellings(forms, safe))
        return [sorted(chain(*samples))[:SAMPLED_PAGES] for samples in zip(*parts, strict=True)]

    def page(self, url: str, safe: bool) -> Document | None:
        return next(filter(None, self._ask_all(lambda shard: shard.page(url, safe))), None)

    def overview(self, safe: bool, among: MatchSet = None) -> Overview:
        parts = self._ask_each(among, lambda shard, own: shard.overview(safe, own))
        facets = {
            name: sum((Counter(part.facets[name]) for part in parts), Counter()) for name in parts[0].facets
        }
        pages, dated = sum(part.pages for part in parts), sum(part.dated for part in parts)
        return Overview(pages, facets, self.missing, dated)


def _merged(lists: Iterable[Sequence[Candidate]], count: int) -> list[Candidate]:
    """The best of each shard's candidates, with addresses that name their shard."""
    candidates = [
        (score, key, number << _SHARD_SHIFT | address)
        for number, ranked in enumerate(lists)
        for score, key, address in ranked
    ]
    return sorted(candidates, reverse=True)[:count]
