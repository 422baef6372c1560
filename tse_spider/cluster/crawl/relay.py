"""The rounds in which the driver carries letters between the workers.

Letters are collected in one round, delivered in the next, and deleted by their sender in the third. The
driver keeps nothing that matters: if it dies, the next one is handed every letter that was not deleted.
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
        self._sweeps = False
        self._orders = [
            SyncRequest([], 0, 0, 0, self._caps(shard_id.number), False) for shard_id in shards.shard_ids
        ]
        self.is_over = False

    def rounds(self) -> Iterator[list[SyncReply]]:
        """Yields each round's reports, until the crawl is over or a spider closes of its own accord."""
        while reports := self._exchange():
            for group, budget in enumerate(self._budgets):
                if budget:
                    budget.update([report.progress[group] for report in reports])
            if self._is_quiet(reports):
                self.is_over, self._sweeps = self._sweeps, True
            if self.is_over:
                return
            yield reports
            self._orders = self._next_orders(reports)
            if not any(report.is_idle for report in reports):
                time.sleep(_WHILE_ALL_WORK)
            elif not any(report.mail for report in reports):
                time.sleep(_WHILE_ONE_WAITS)

    def _exchange(self) -> list[SyncReply] | None:
        replies = self._shards.tell_each("exchange", [(orders,) for orders in self._orders])
        if NoSyncReply.NEEDS_CONFIG in replies:  # the others take the same orders again
            replies = self._shards.tell_each(
                "exchange", list(zip(self._orders, self._worker_configs, strict=True))
            )
        return None if NoSyncReply.HAS_CLOSED in replies else replies

    def _is_quiet(self, reports: list[SyncReply]) -> bool:
        """Only orders can wake an idle worker, and this round has nothing more to order. So it is exact."""
        return (
            all(report.is_idle and not report.mail for report in reports)
            and not any(orders.mail for orders in self._orders)
            and all(budget.is_settled for budget in self._budgets if budget)
        )

    def _next_orders(self, reports: list[SyncReply]) -> list[SyncRequest]:
        mail: list[list[bytes]] = [[] for _ in reports]
        for report in reports:
            for recipient, letter in report.mail:
                mail[recipient].append(letter)
        return [
            SyncRequest(
                mail[number],
                report.collected,
                last.collected,
                report.tallied,
                self._caps(number),
                self._sweeps,
            )
            for number, (report, last) in enumerate(zip(reports, self._orders, strict=True))
        ]

    def _caps(self, shard: int) -> list[int | None]:
        return [budget.caps[shard] if budget else None for budget in self._budgets]
