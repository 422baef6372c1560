"""The hits of the default ranking as groups of near-duplicates. collapse.py says which pages form a group."""

from collections.abc import Iterable
from itertools import chain
from weakref import WeakKeyDictionary

from search.executor.shard import Candidate, Shard, addresses_of
from search.index.columns import SKETCH_BYTES
from search.ranking.collapse import collapse
from search.ranking.ranker import DefaultRanker

# Finding some leaders may take more candidates than that. Spares make a search slower, and too few make it
# run again, so it fetches as many as the latest searches of the same shard needed. No result depends on that.
_MAX_SPARES = 150
_MARGIN = 1.25
_DECAY = 0.98  # for each search that needs fewer
_spares: WeakKeyDictionary[Shard, float] = WeakKeyDictionary()


class TopGroups:
    """The best `count` groups of a ranker that saves its matches."""

    def __init__(self, shard: Shard, ranker: DefaultRanker, count: int) -> None:
        self._shard, self._ranker = shard, ranker
        spares = _spares.get(shard, _MAX_SPARES)
        wanted = count + int(spares)
        while True:
            fetched = self._fetched = ranker.best(wanted)
            self._addresses = addresses_of(fetched)
            self._collapsed = collapse(shard.sketches(self._addresses), count)
            places = self._collapsed.leaders
            if len(places) == count or len(fetched) >= ranker.total:
                break
            wanted = max(2 * len(fetched), 3 * count * len(fetched) // (2 * len(places)))
        needed = places[-1] + 1 - len(places) if places else 0
        _spares[shard] = min(max(_DECAY * spares, _MARGIN * needed), _MAX_SPARES)
        self.leaders = [*map(fetched.__getitem__, places)]

    def duplicates(self, start: int, stop: int) -> dict[int, list[Candidate]]:
        """Each group's other members, best first, however low they rank. Groups count from `start`."""
        found: dict[int, list[Candidate]] = {}
        members = map(self._fetched.__getitem__, self._collapsed.members)
        fetched = zip(self._collapsed.groups, members, strict=True)
        for group, member in chain(fetched, self._unfetched_members(start, stop)):
            if start <= group < stop:
                found.setdefault(group - start, []).append(member)
        for each in found.values():
            each.sort(reverse=True)
        return found

    def _unfetched_members(self, start: int, stop: int) -> Iterable[tuple[int, Candidate]]:
        """The members that were not fetched, each after the number of its group."""
        if len(self._fetched) >= self._ranker.total or start >= min(stop, len(self.leaders)):
            return ()
        leaders = self._collapsed.leader_sketches[: stop * SKETCH_BYTES]
        if not (members := self._shard.group_members(self._ranker.matches, self._addresses, leaders, start)):
            return ()
        groups, keys, addresses = zip(*members, strict=True)
        return zip(groups, zip(self._ranker.scores(addresses), keys, addresses, strict=True), strict=True)
