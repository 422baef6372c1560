"""The hits of the default ranking as groups of near-duplicates. collapse.py says which pages form a group."""

from weakref import WeakKeyDictionary

from search.executor.shard import Candidate, Shard
from search.index.segment import SKETCH_BYTES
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
            self._addresses = [address for _, _, address in fetched]
            self._sketches = shard.sketches(self._addresses)
            places, self._leader_of = collapse(self._sketches, count)
            if len(places) == count or len(fetched) >= ranker.total:
                break
            wanted = max(2 * len(fetched), 3 * count * len(fetched) // (2 * len(places)))
        needed = places[-1] + 1 - len(places) if places else 0
        _spares[shard] = min(max(_DECAY * spares, _MARGIN * needed), _MAX_SPARES)
        self._places = places  # of the leaders among the fetched candidates
        self.leaders = [fetched[place] for place in places]

    def duplicates(self, start: int, stop: int) -> list[list[Candidate]]:
        """For each of these leaders, all other members of its group, best first, however low they rank."""
        members: dict[int, list[Candidate]] = {place: [] for place in self._places[start:stop]}
        for place, leader in enumerate(self._leader_of):
            if leader != place and leader in members:
                members[leader].append(self._fetched[place])
        if members and len(self._fetched) < self._ranker.total:
            for candidate, leader in self._unfetched_members(start, stop):
                members[self._places[leader]].append(candidate)
        return [sorted(group, reverse=True) for group in members.values()]

    def _unfetched_members(self, start: int, stop: int) -> list[tuple[Candidate, int]]:
        """The members that were not fetched, each with the number of its leader."""
        sketches = self._sketches
        leaders = b"".join(
            [sketches[at * SKETCH_BYTES : (at + 1) * SKETCH_BYTES] for at in self._places[:stop]]
        )
        if not (members := self._shard.group_members(self._ranker.matches, self._addresses, leaders, start)):
            return []
        scores = self._ranker.scores([address for _, _, address in members])
        return [((score, key, at), leader) for score, (leader, key, at) in zip(scores, members, strict=True)]
