"""Divides --max-pages among the shards, so that together they store exactly that many distinct pages."""

from collections.abc import Sequence

from tse_spider.cluster.crawl.messages import PassProgress


class Budget:
    """The caps never add up to more than the limit: one rises only after others have fallen."""

    def __init__(self, limit: int, shards: int) -> None:
        self._limit = limit
        self._contents: set[int] = set()
        self.caps = [0] * shards
        self.is_settled = False  # no shard could use a higher cap, or there is none to give

    def update(self, shards: Sequence[PassProgress]) -> None:
        for shard in shards:
            self._discount_duplicates(shard.fingerprints)
        claims = [shard.stored + shard.in_flight for shard in shards]
        wanting = [number for number, shard in enumerate(shards) if shard.queued > shard.in_flight]
        spare = max(self._limit - sum(claims), 0)
        for turn, number in enumerate(wanting):
            claims[number] += spare // len(wanting) + (turn < spare % len(wanting))
        free = max(self._limit - sum(shard.cap for shard in shards), 0)
        for number, shard in enumerate(shards):
            self.caps[number] = min(claims[number], shard.cap + free)
            free -= max(self.caps[number] - shard.cap, 0)
        self.is_settled = not (spare and wanting) and not any(shard.fingerprints for shard in shards)

    def _discount_duplicates(self, fingerprints: list[str]) -> None:
        """Raise the limit by one for each page that another shard has stored too."""
        known = len(self._contents)
        self._contents.update(map(hash, fingerprints))
        self._limit += len(fingerprints) - (len(self._contents) - known)
