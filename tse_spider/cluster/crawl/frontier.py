"""A shard's frontier. It queues the URLs of its own hosts, and forwards the others to their shards.

A URL is forwarded again when a shorter path to it is found. So the final depths do not depend on the order
in which messages arrive, or on repeats.
"""

from math import inf
from pathlib import Path
from typing import Any

import msgspec

from tse_spider.cluster.crawl.messages import ForwardedUrl
from tse_spider.cluster.partitioner import ShardId, shard_of
from tse_spider.folders.frontier import FolderFrontier
from tse_spider.frontier.frontier import Frontier
from tse_spider.store.queue import UNREACHED
from tse_spider.store.visit import Role, State, Visit


class ShardFrontier(Frontier):
    """Every shard knows all the seeds, and so can tell by itself whether a URL is in scope."""

    def __init__(self, shard_id: ShardId, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._shard_id = shard_id
        self._outbox = self._store.outbox
        self._tallied = self.stored
        self.seed_ids = {url: seed for seed, url in self.url_filter.seeds.items()}
        self.cap = 0  # its share of --max-pages

    @property
    def room(self) -> float:
        return inf if self.options.max_pages is None else self.cap - self.stored

    def set_cap(self, cap: int) -> None:
        """The cap never falls below the pages that are stored or in flight."""
        was_held_back = self.room <= self.in_flight
        self.cap = max(cap, self.stored + self.in_flight)
        if was_held_back and self.room > self.in_flight:
            self.queue.woken.update(self.queue.lengths)

    def mark_done(self, visit: Visit, state: State) -> None:
        super().mark_done(visit, state)
        if self.stored > self._tallied:
            self._outbox.tally(self.id, visit.id)
            self._tallied = self.stored

    def receive(self, forwarded: ForwardedUrl) -> None:
        seed, ids = self.seed_ids[forwarded.seed], self._store.urls.ids
        if forwarded.roots:
            self.set_roots(seed, forwarded.roots)
        visit = Visit(
            ids[forwarded.url],
            forwarded.url,
            seed,
            forwarded.depth,
            forwarded.role,
            forwarded.redirects,
            forwarded.streak,
        )
        if visit.depth < self.queue.depths[visit.id]:
            self.add(visit, ids[forwarded.referrer] if forwarded.referrer else None)

    def _reach(self, visit: Visit, referrer: int | None) -> bool:
        owner = shard_of(visit.url, self._shard_id.shards)
        if owner == self._shard_id.number:
            return super()._reach(visit, referrer)
        if referrer or visit.role != Role.SEED:  # a seed's own shard already has it
            self._outbox.post(self.id, owner, msgspec.msgpack.encode(self._forwarded_url(visit, referrer)))
        rejection = self.url_filter.rejection(visit)
        if rejection and rejection.blames_path:  # so longer paths must be forwarded too
            visit = visit._replace(depth=UNREACHED)
        self.queue.put(visit, State.ELSEWHERE, None, priority=0)
        return False

    def _forwarded_url(self, visit: Visit, referrer: int | None) -> ForwardedUrl:
        source = self._store.urls.url_of(referrer) if referrer else None
        roots = self.url_filter.roots[visit.seed] if visit.role == Role.SEED else []
        seed = self.url_filter.seeds[visit.seed]
        return ForwardedUrl(
            visit.url, seed, source, visit.depth, visit.role, visit.redirects, visit.streak, roots
        )


class ShardFolderFrontier(ShardFrontier, FolderFrontier):
    """All the files of a folder have one host, so one shard reads them."""

    def _data_directory(self) -> Path:
        return self._store.data.parents[1]  # a local shard is DATA/shards/NUMBER

    def add_seeds(self) -> None:
        if self._shard_id.owns(self._folder.base):
            super().add_seeds()
        else:  # it has some if the folder had another base URL before
            self._add_missing_pages()
