"""A frontier that walks its own shard's hosts, and posts every path that leaves them.

A shorter path is posted again and a longer one is ignored, as within one frontier. So depths end the same
in whatever order letters arrive, and however often.
"""

from math import inf

from tse_spider.cluster.crawl.messages import Letter
from tse_spider.cluster.crawl.outbox import Outbox
from tse_spider.cluster.partitioner import Seat, shard_of
from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.options import Options
from tse_spider.frontier.queue import UNREACHED
from tse_spider.frontier.visit import Role, State, Visit
from tse_spider.store import Store


class ShardFrontier(Frontier):
    """Every shard knows all the seeds, and so can judge by itself whether a URL is in scope."""

    def __init__(self, seat: Seat, outbox: Outbox, store: Store, pass_id: int, options: Options) -> None:
        super().__init__(store, pass_id, options)
        self._seat = seat
        self._outbox = outbox
        self._tallied = self.stored
        self.seed_ids = {url: seed for seed, url in self.terms.seeds.items()}
        self.cap = 0  # its share of --max-pages

    @property
    def room(self) -> float:
        return inf if self.options.max_pages is None else self.cap - self.stored

    def set_cap(self, cap: int) -> None:
        """Requests that are under way keep their room."""
        was_held_back = self.room <= self.in_flight
        self.cap = max(cap, self.stored + self.in_flight)
        if was_held_back and self.room > self.in_flight:
            self.queue.woken.update(self.queue.lengths)

    def settle(self, visit: Visit, state: State) -> None:
        super().settle(visit, state)
        if self.stored > self._tallied:
            self._outbox.tally(self.id, visit.id)
            self._tallied = self.stored

    def receive(self, letter: Letter) -> None:
        seed, ids = self.seed_ids[letter.seed], self._store.urls.ids
        if letter.roots:
            self.set_roots(seed, letter.roots)
        visit = Visit(
            ids[letter.url], letter.url, seed, letter.depth, letter.role, letter.redirects, letter.streak
        )
        if visit.depth < self.queue.depths[visit.id]:
            self.add(visit, ids[letter.referrer] if letter.referrer else None)

    def _reach(self, visit: Visit, referrer: int | None) -> bool:
        owner = shard_of(visit.url, self._seat.shards)
        if owner == self._seat.number:
            return super()._reach(visit, referrer)
        if referrer or visit.role != Role.SEED:  # a seed's owner begins with it anyway
            self._outbox.post(self.id, owner, self._letter(visit, referrer))
        refusal = self.terms.refusal(visit)
        if refusal and refusal.blames_path:  # the owner must hear of longer paths too
            visit = visit._replace(depth=UNREACHED)
        self.queue.put(visit, State.ELSEWHERE, None, priority=0)
        return False

    def _letter(self, visit: Visit, referrer: int | None) -> Letter:
        source = self._store.urls.url_of(referrer) if referrer else None
        roots = self.terms.roots[visit.seed] if visit.role == Role.SEED else []
        seed = self.terms.seeds[visit.seed]
        return Letter(visit.url, seed, source, visit.depth, visit.role, visit.redirects, visit.streak, roots)
