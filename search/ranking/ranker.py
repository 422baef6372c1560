"""The default ranking."""

from collections.abc import Sequence
from operator import add, truediv

import numpy as np

from search.executor.planner import Plan
from search.executor.program import ALL_FIELDS, COLLECT, PRUNE
from search.executor.registers import PRESENT
from search.executor.shard import Candidate, MatchSet, Shard, addresses_of
from search.executor.similarity import UNSCORED
from search.index.fields import NAMES
from search.query.tree import Node, Terms, Text
from search.ranking import weights
from search.ranking.meaning import Meaning, meaning_gains
from search.ranking.signals import WEIGHTED_COUNTS, Occurrences, Signal, Signals, label

_NEGLIGIBLE = 1e-5


class DefaultRanker:
    """Scores every match by the broad signals, and then the best few by positions and by meaning."""

    def __init__(
        self,
        shard: Shard,
        tree: Node,
        anchors: bool,
        safe: bool,
        leaves: Sequence[Text | Terms],
        typed: Sequence[bytes],
        saves_matches: bool,
        meaning: Meaning | None = None,
    ) -> None:
        self._shard, self._safe, self._meaning = shard, safe, meaning
        plan = self.plan = Plan(shard.statistics, WEIGHTED_COUNTS)
        bound = plan.bind(tree, anchors)
        self._signals = Signals(plan, leaves, typed)
        if meaning and len(typed) <= weights.QUESTION_WORDS:
            self._signals.weigh_as_question()
        plan.counts = shard.count(plan.lookups)
        self._signals.bind_fine()
        plan.match(bound, UNSCORED)
        if saves_matches:
            plan.save_matches()
        plan.emit(PRUNE, 0, 0)
        plan.program += self._signals.program(self._signals.broad)
        plan.emit(COLLECT, 0, 0, weight=1)
        plan.check_work()
        self._rescored: dict[int, Candidate] = {}  # by address
        self._meaning_shares: dict[int, float] = {}
        self.matches: MatchSet = None
        self.total = self.hidden = 0

    def best(self, count: int) -> list[Candidate]:
        """The best matches. The same first RESCORED are rescored whatever `count` is, so paging is stable."""
        wanted = max(count, weights.RESCORED)
        candidates, self.total, self.hidden, self.matches = self._shard.top(self.plan, wanted, self._safe)
        head, tail = candidates[: weights.RESCORED], candidates[weights.RESCORED :]
        if head and not self._rescored:
            rescored = (
                self._with_meaning(head, self._meaning) if self._meaning else self._with_positions(head)
            )
            rescored.sort(reverse=True)
            self._rescored = dict(zip(addresses_of(rescored), rescored, strict=True))
        if len(self._rescored) > len(head):
            tail = [candidate for candidate in tail if candidate[2] not in self._rescored]
        return [*self._rescored.values(), *tail]

    def _with_positions(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        scores, keys, addresses = zip(*candidates, strict=True)
        gains = self._rescore(self._signals.fine, addresses)
        return [*zip(map(add, scores, gains), keys, addresses, strict=True)]

    def _with_meaning(self, head: Sequence[Candidate], meaning: Meaning) -> list[Candidate]:
        """Rescore the head and the query's neighbours. All of them then score above the other matches."""
        known = set(addresses_of(head))
        extra = {address: key for _, key, address in meaning.neighbours if address not in known}
        others = zip(self.scores([*extra]), extra.values(), extra, strict=True) if extra else ()
        ranked = sorted(self._with_positions([*head, *others]), reverse=True)
        scores, addresses = np.array([each[0] for each in ranked]), [each[2] for each in ranked]
        gains = meaning_gains(
            self._shard, meaning.queries, addresses, scores, np.array(self._priors(addresses))
        )
        gains += max(head[-1][0] - (scores + gains).min(), 0)
        self._meaning_shares = dict(zip(addresses, gains.tolist(), strict=True))
        return [(score + self._meaning_shares[at], key, at) for score, key, at in ranked]

    def scores(self, addresses: Sequence[int]) -> Sequence[float]:
        """The scores of matches that `best` did not return."""
        scores, rescored = self._rescore(self._signals.broad, addresses), self._rescored
        return [
            rescored[at][0] if at in rescored else score for at, score in zip(addresses, scores, strict=True)
        ]

    def explain(
        self, candidates: Sequence[Candidate], site_boosts: Sequence[float]
    ) -> list[dict[str, float]]:
        """For each hit, the share of its score that each signal gave, and the shares of its factors."""
        addresses = addresses_of(candidates)
        priors = self._priors(addresses)

        def shares_of(signal: Signal, field_bits: int = ALL_FIELDS) -> list[float]:
            return list(map(truediv, self._rescore([signal], addresses, field_bits), priors))

        explanations: list[dict[str, float]] = [{} for _ in candidates]
        for number, signal in enumerate(self._signals.broad + self._signals.fine):
            is_fine = number >= len(self._signals.broad)
            fields = (
                signal.spellings[0].fields if isinstance(signal, Occurrences) and signal.spellings else ()
            )
            by_field = {NAMES[field]: shares_of(signal, 1 << field) for field in fields}
            for hit, share in enumerate(shares_of(signal)):
                if share > _NEGLIGIBLE and (not is_fine or addresses[hit] in self._rescored):
                    found = ", ".join(name for name, shares in by_field.items() if shares[hit] > _NEGLIGIBLE)
                    name = f"{label(signal)} in {found}" if found else label(signal)
                    explanations[hit][name] = explanations[hit].get(name, 0) + share
        for shares, prior, boost, (score, _, address) in zip(
            explanations, priors, site_boosts, candidates, strict=True
        ):
            if self._meaning_shares.get(address):
                shares["meaning"] = self._meaning_shares[address] / prior
            name = f"prior x{prior / boost:.3f} (PageRank, URL depth, kind of page, clicks)"
            shares[name] = score / boost - sum(shares.values())
            if boost != 1:
                shares[f"site boost x{boost:g}"] = score - score / boost
        return explanations

    def _priors(self, addresses: Sequence[int]) -> list[float]:
        return [score / PRESENT for score in self._rescore([], addresses)]

    def _rescore(
        self, signals: Sequence[Signal], addresses: Sequence[int], field_bits: int = ALL_FIELDS
    ) -> Sequence[float]:
        return self._shard.rescore(self._signals.rescoring(signals, field_bits), addresses)
