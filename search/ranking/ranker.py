"""Puts the matches of a query in the default order."""

from collections.abc import Sequence
from copy import copy
from operator import truediv
from weakref import WeakKeyDictionary

from search.executor.planner import Plan
from search.executor.program import ALL_FIELDS, COLLECT, PRUNE, REPORT, SELECT
from search.executor.registers import PRESENT
from search.executor.shard import Candidate, Shard
from search.executor.similarity import UNSCORED
from search.index.fields import NAMES
from search.query.tree import Node, Terms, Text
from search.ranking import weights
from search.ranking.collapse import collapse
from search.ranking.signals import WEIGHTED_COUNTS, Occurrences, Signal, Signals, label

_NEGLIGIBLE = 1e-5
# Folding may need more candidates than hits. Spares make a search dearer, and too few make it run again,
# so it fetches as many as the latest searches of the same shard needed. No answer depends on that.
_MAX_SPARES = 150
_MARGIN = 1.25
_FADING = 0.98  # for each search that needs fewer
_spares: WeakKeyDictionary[Shard, float] = WeakKeyDictionary()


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
        plan = self.plan = Plan(shard.statistics, WEIGHTED_COUNTS)
        bound = plan.bind(tree, anchors)
        self._signals = Signals(plan, leaves, typed)
        plan.counts = shard.count(plan.lookups)
        plan.match(bound, UNSCORED)
        plan.emit(PRUNE, 0, 0)
        for signal in self._signals.broad:
            self._signals.emit(signal)
        plan.emit(COLLECT, 0, 0, weight=1)
        plan.check_work()
        self._broad_plan = copy(plan)
        self._gains: dict[int, float] = {}  # address -> what the fine signals add
        self.total = self.hidden = 0

    def best(self, count: int) -> list[Candidate]:
        """The first RESCORED only gain, and are the same whatever `count` is, so paging is stable."""
        wanted = max(count, weights.RESCORED)
        candidates, self.total, self.hidden = self._shard.top(self._broad_plan, wanted, self._safe)
        head = candidates[: weights.RESCORED]
        if not self._gains:
            addresses = [address for _, _, address in head]
            self._gains = dict(zip(addresses, self._rescore(self._signals.fine, addresses), strict=True))
        rescored = [(score + self._gains.get(address, 0), key, address) for score, key, address in head]
        return sorted(rescored, reverse=True) + candidates[weights.RESCORED :]

    def best_collapsed(self, count: int) -> list[list[Candidate]]:
        """Groups of near-duplicates, each with its best page first."""
        spares = _spares.get(self._shard, _MAX_SPARES)
        wanted = count + int(spares)
        while True:
            candidates = self.best(wanted)
            sketches = self._shard.sketches([address for _, _, address in candidates])
            groups = collapse(sketches, count, at_least=weights.RESCORED)
            if len(groups) == count or len(candidates) >= self.total:
                folded = sum(map(len, groups)) - len(groups)
                _spares[self._shard] = min(max(_FADING * spares, _MARGIN * folded), _MAX_SPARES)
                return [[candidates[place] for place in group] for group in groups]
            wanted = max(2 * len(candidates), 3 * count * len(candidates) // (2 * len(groups)))

    def explain(self, candidates: Sequence[Candidate]) -> list[dict[str, float]]:
        """For each hit, the share of its score that each signal gave, and the share of its prior."""
        addresses = [address for _, _, address in candidates]
        priors = [score / PRESENT for score in self._rescore([], addresses)]

        def shares_of(signal: Signal, field_bits: int = ALL_FIELDS) -> list[float]:
            return list(map(truediv, self._rescore([signal], addresses, field_bits), priors))

        explanations: list[dict[str, float]] = [{} for _ in candidates]
        for number, signal in enumerate(self._signals.broad + self._signals.fine):
            fields = signal.spellings[0].fields if isinstance(signal, Occurrences) else ()
            by_field = {NAMES[field]: shares_of(signal, 1 << field) for field in fields}
            for hit, share in enumerate(shares_of(signal)):
                if share > _NEGLIGIBLE and (
                    number < len(self._signals.broad) or addresses[hit] in self._gains
                ):
                    found = ", ".join(name for name, shares in by_field.items() if shares[hit] > _NEGLIGIBLE)
                    name = f"{label(signal)} in {found}" if found else label(signal)
                    explanations[hit][name] = explanations[hit].get(name, 0) + share
        for shares, prior, (score, _, _) in zip(explanations, priors, candidates, strict=True):
            shares[f"prior x{prior:.3f} (PageRank, URL depth, file type, clicks)"] = score - sum(
                shares.values()
            )
        return explanations

    def _rescore(
        self, signals: Sequence[Signal], addresses: Sequence[int], field_bits: int = ALL_FIELDS
    ) -> Sequence[float]:
        plan = self.plan
        plan.program = b""
        plan.emit(SELECT, 0, 0)
        for signal in signals:
            self._signals.emit(signal, field_bits)
        plan.emit(REPORT, 0, 0)
        return self._shard.rescore(plan, addresses)
