"""Forwards URLs between the workers in rounds, and detects the end of the crawl.

A URL is collected in one round, delivered in the next, and deleted from its sender's outbox in the third.
So if the driver dies, the next driver receives every URL that may not have been delivered.
"""

import time
from collections.abc import Iterator

from tse_spider.cluster.crawl.budget import Budget
from tse_spider.cluster.crawl.messages import NoSyncReply, SyncReply, SyncRequest, WorkerConfig
from tse_spider.cluster.rpc import ShardClient

# Seconds between rounds.
_WHILE_ALL_WORK = 0.1
_WHILE_ONE_WAITS = 0.03


class Relay:
    def __init__(self, shards: ShardClient, worker_configs: list[WorkerConfig]) -> None:
        self._shards = shards
        self._worker_configs = worker_configs
        limits = [group.options.max_pages for group in worker_configs[0].groups]
        self._budgets = [None if limit is None else Budget(limit, len(worker_configs)) for limit in limits]
        self._revisits_known = False
        self._requests = [
            SyncRequest([], 0, 0, 0, self._caps(shard_id.number), False) for shard_id in shards.shard_ids
        ]
        self.is_over = False

    def rounds(self) -> Iterator[list[SyncReply]]:
        """Yields each round's replies, until the crawl is over or a spider closes by itself."""
        while replies := self._exchange():
            for group, budget in enumerate(self._budgets):
                if budget:
                    budget.update([reply.progress[group] for reply in replies])
            if self._is_done(replies):
                self.is_over, self._revisits_known = self._revisits_known, True
            if self.is_over:
                return
            yield replies
            self._requests = self._next_requests(replies)
            if not any(reply.is_idle for reply in replies):
                time.sleep(_WHILE_ALL_WORK)
            elif not any(reply.forwarded for reply in replies):
                time.sleep(_WHILE_ONE_WAITS)

    def _exchange(self) -> list[SyncReply] | None:
        replies = self._shards.call_each("exchange", [(request,) for request in self._requests])
        if NoSyncReply.NEEDS_CONFIG in replies:  # the others handle their request twice
            replies = self._shards.call_each(
                "exchange", list(zip(self._requests, self._worker_configs, strict=True))
            )
        return None if NoSyncReply.HAS_CLOSED in replies else replies

    def _is_done(self, replies: list[SyncReply]) -> bool:
        """Whether no work is left. Only a request can wake an idle worker, so the test is exact."""
        return (
            all(reply.is_idle and not reply.forwarded for reply in replies)
            and not any(request.forwarded for request in self._requests)
            and all(budget.is_settled for budget in self._budgets if budget)
        )

    def _next_requests(self, replies: list[SyncReply]) -> list[SyncRequest]:
        forwarded: list[list[bytes]] = [[] for _ in replies]
        for reply in replies:
            for shard, url in reply.forwarded:
                forwarded[shard].append(url)
        return [
            SyncRequest(
                forwarded[number],
                reply.collected,
                last.collected,
                reply.tallied,
                self._caps(number),
                self._revisits_known,
            )
            for number, (reply, last) in enumerate(zip(replies, self._requests, strict=True))
        ]

    def _caps(self, shard: int) -> list[int | None]:
        return [budget.caps[shard] if budget else None for budget in self._budgets]
