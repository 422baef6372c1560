"""Sorting by date."""

from search.executor.shard import Candidate
from search.ranking.ranker import DefaultRanker


class NewestFirstRanker(DefaultRanker):
    """Puts the dated matches first, newest first. The undated ones follow in the default order."""

    def best(self, count: int) -> list[Candidate]:
        ranked = {candidate[2]: candidate for candidate in super().best(count)}
        newest = self._shard.newest(self.matches, count)
        unranked = [address for _, _, address in newest if address not in ranked]
        scores = dict(zip(unranked, self.scores(unranked) if unranked else (), strict=True))
        dated = [ranked.pop(at) if at in ranked else (scores[at], key, at) for _, key, at in newest]
        return [*dated, *ranked.values()][:count]
