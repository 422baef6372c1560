"""Runs one reading of a query on a shard, and puts its matches in order."""

from collections.abc import Sequence

from search.executor.machine import CHOSEN, COLLECT, REPORT
from search.executor.planning import UNSCORED, Plan
from search.executor.registers import PRESENT
from search.query.tree import Node, Terms, Text
from search.ranking import weights
from search.ranking.folding import fold
from search.ranking.plain import PLAIN_RANKINGS
from search.ranking.signals import Signal, Signals, by_field, label
from search.shards.shard import Candidate, Job, Shard

_STEPS_PER_RESCORED_SIGNAL = 2000
_NEGLIGIBLE = 1e-5


class PlainRanker:
    """`--rank bm25` and `--rank count`."""

    __slots__ = ("_job", "_safe", "_shard", "bound", "hidden", "plan", "total")

    def __init__(self, shard: Shard, tree: Node, anchors: bool, safe: bool, rank: str) -> None:
        self._shard, self._safe = shard, safe
        plan = self.plan = Plan(shard.statistics)
        self.bound = plan.bind(tree, anchors)
        plan.counts = shard.count(plan.lookups)
        plan.match(self.bound, PLAIN_RANKINGS[rank])
        plan.emit(COLLECT, 0, 0)
        self._job = Job(plan.lookups, plan.program, plan.work)
        self.total = self.hidden = 0

    def best(self, count: int) -> list[Candidate]:
        candidates, self.total, self.hidden = self._shard.top(self._job, count, self._safe)
        return candidates


class DefaultRanker:
    """Scores every match by the broad signals, and then the best few by those that need positions."""

    def __init__(
        self,
        shard: Shard,
        tree: Node,
        anchors: bool,
        safe: bool,
        leaves: Sequence[Text | Terms],
        typed: Sequence[bytes],
    ) -> None:
        self._shard, self._safe = shard, safe
        plan = self.plan = Plan(shard.statistics)
        self.bound = plan.bind(tree, anchors)
        self._signals = Signals(plan, leaves, typed)
        self._rescored: set[int] = set()
        plan.counts = shard.count(plan.lookups)
        plan.match(self.bound, UNSCORED)
        for signal in self._signals.broad:
            self._signals.emit(signal)
        plan.emit(COLLECT, 0, 0, weight=1)
        self._job = Job(plan.lookups, plan.program, plan.work)
        self.total = self.hidden = 0

    def best(self, count: int) -> list[Candidate]:
        """The first RESCORED only gain, and are the same whatever `count` is, so paging is stable."""
        candidates, self.total, self.hidden = self._shard.top(
            self._job, max(count, weights.RESCORED), self._safe
        )
        head = candidates[: weights.RESCORED]
        self._rescored = {address for _, _, address in head}
        gains = self._rescore(self._signals.fine, head)
        rescored = [
            (score + gain, key, address) for (score, key, address), gain in zip(head, gains, strict=True)
        ]
        return sorted(rescored, reverse=True) + candidates[weights.RESCORED :]

    def best_folded(self, count: int) -> list[list[Candidate]]:
        """Groups of near-duplicates, each with its best page first."""
        wanted = count
        while True:
            candidates = self.best(wanted)
            groups = fold(self._shard.sketches([address for _, _, address in candidates]), count)
            if len(groups) == count or len(candidates) == self.total:
                return [[candidates[place] for place in group] for group in groups]
            wanted = max(2 * len(candidates), 3 * count * len(candidates) // (2 * len(groups)))

    def explain(self, candidate: Candidate) -> dict[str, float]:
        """Each signal's share of the score, named with the fields that it was found in, and the prior's."""
        prior = self._rescore([], [candidate])[0] / PRESENT

        def share_of(signal: Signal) -> float:
            return self._rescore([signal], [candidate])[0] / prior

        shares: dict[str, float] = {}
        for signal in self._signals.broad + (self._signals.fine if candidate[2] in self._rescored else []):
            if (share := share_of(signal)) > _NEGLIGIBLE:
                found = [name for name, alone in by_field(signal).items() if share_of(alone) > _NEGLIGIBLE]
                name = f"{label(signal)} in {', '.join(found)}" if found else label(signal)
                shares[name] = shares.get(name, 0) + share
        name = f"prior x{prior:.3f} (PageRank, URL depth, file type, clicks)"
        return shares | {name: candidate[0] - sum(shares.values())}

    def _rescore(self, signals: Sequence[Signal], candidates: Sequence[Candidate]) -> Sequence[float]:
        plan = self.plan
        plan.program = []
        plan.emit(CHOSEN, 0, 0)
        for signal in signals:
            self._signals.emit(signal)
        plan.emit(REPORT, 0, 0)
        job = Job(plan.lookups, plan.program, _STEPS_PER_RESCORED_SIGNAL * len(signals))
        return self._shard.rescore(job, [address for _, _, address in candidates])
