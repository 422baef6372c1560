"""Runs one reading of a query on a shard, and puts its matches in order."""

from collections.abc import Sequence

from search.executor.machine import CHOSEN, COLLECT, REPORT
from search.executor.planning import UNSCORED, Plan
from search.executor.registers import PRESENT
from search.index.fields import NAMES
from search.query.tree import Node, Terms, Text
from search.ranking import weights
from search.ranking.folding import fold
from search.ranking.plain import PLAIN_RANKINGS
from search.ranking.signals import Signal, Signals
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
        shares: dict[str, float] = {}
        for signal in self._signals.broad + self._signals.fine:
            share = self._rescore([signal], [candidate])[0]
            if share > _NEGLIGIBLE and prior * sum(shares.values()) + share <= candidate[0] * (
                1 + _NEGLIGIBLE
            ):
                fields = signal.spellings[0].fields
                found = [
                    NAMES[field]
                    for field in fields
                    if self._rescore([signal], [candidate], field)[0] > _NEGLIGIBLE
                ]
                shares[f"{signal.label} in {', '.join(found)}"] = share / prior
        return shares | {
            f"prior x{prior:.3f} (PageRank, URL depth, file type, clicks)": candidate[0]
            - sum(shares.values())
        }

    def _rescore(
        self, signals: Sequence[Signal], candidates: Sequence[Candidate], only_field: int | None = None
    ) -> Sequence[float]:
        plan = self.plan
        plan.program = []
        plan.emit(CHOSEN, 0, 0)
        for signal in signals:
            self._signals.emit(signal, only_field)
        plan.emit(REPORT, 0, 0)
        job = Job(plan.lookups, plan.program, _STEPS_PER_RESCORED_SIGNAL * len(signals))
        return self._shard.rescore(job, [address for _, _, address in candidates])
