"""A cluster's pass is one pass on each shard, all with the same job. They begin, resume and end together."""

import time
import uuid
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tse_spider.cluster.rpc import ShardClient
from tse_spider.crawl.seed_groups import SeedGroup
from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.passes import can_resume, final_status, options_of
from tse_spider.frontier.refresh_guard import guard_refresh
from tse_spider.store import Store
from tse_spider.store.garbage import collect_garbage
from tse_spider.store.history import STATUSES, Pass
from tse_spider.store.lock import is_locked
from tse_spider.store.passes import count_failures, set_status

COUNTS = Pass._fields[Pass._fields.index("stored") :]
LOCK_PATIENCE = 30  # seconds for the workers of a driver that was killed to follow it


class Memory(NamedTuple):
    contact: str
    passes: list[Pass]


def recall(folder: Path) -> Memory:
    """Makes the shard's store if it is new."""
    deadline = time.monotonic() + LOCK_PATIENCE
    while is_locked(folder) and time.monotonic() < deadline:
        time.sleep(0.1)
    with Store(folder, create=True) as store:
        return Memory(store.fact("contact"), store.history.passes())


def merged(shards: Sequence[list[Pass]]) -> list[Pass]:
    """The cluster's passes, numbered afresh. After a kill, some shards may not have heard of the latest."""
    parts = defaultdict(list)
    job_of = {}
    for each in sorted((each for passes in shards for each in passes), key=lambda each: each.started):
        parts[each.job].append(each)
        job_of.update(dict.fromkeys(each.seeds, each.job))
    seeds = defaultdict(list)
    for seed, job in job_of.items():
        seeds[job].append(seed)
    jobs = [job for job in parts if job in seeds]
    return [_sum(parts[job])._replace(id=number, seeds=seeds[job]) for number, job in enumerate(jobs, 1)]


def _sum(parts: list[Pass]) -> Pass:
    least_finished = min(parts, key=lambda part: list(STATUSES).index(part.status))
    counts: dict[str, Any] = {name: sum(getattr(part, name) for part in parts) for name in COUNTS}
    return least_finished._replace(started=parts[0].started, **counts)


def job_for(group: SeedGroup, shards: Sequence[list[Pass]]) -> str:
    """That of the group's pass if every shard can resume it, or else a new one."""
    seeds = set(group.seeds)
    parts = [each for passes in shards for each in passes if set(each.seeds) == seeds]
    resumable = [part for part in parts if can_resume(_with_whole_count(part), group.options, parts[0].job)]
    return parts[0].job if len(resumable) == len(shards) else uuid.uuid4().hex


def _with_whole_count(part: Pass) -> Pass:
    """When a pass has stopped at its limit, the shards have stored that many between them."""
    return part._replace(stored=max(part.stored, options_of(part).max_pages or 0))


class Verdict(NamedTuple):
    """On one shard's part of a pass."""

    status: str
    has_faults: bool
    is_stranded: bool


def judge(shards: ShardClient, jobs: list[str], dead: set[str], confirm_removals: bool) -> dict[str, str]:
    """Once nothing is left to fetch, remove the pages that are gone. Returns each job's status."""
    verdicts = shards.on_all(_judge, jobs, dead, confirm_removals)
    return {job: _status([shard[job] for shard in verdicts]) for job in jobs}


def _judge(folder: Path, jobs: list[str], dead: set[str], confirm_removals: bool) -> dict[str, Verdict]:
    verdicts = {}
    with Store(folder, write=True) as store, store.transaction():
        for each in store.history.passes():
            if each.job in jobs:
                frontier = Frontier(store, each.id, options_of(each))
                guard_refresh(store, frontier, confirmed=confirm_removals)
                status = final_status(store, frontier)
                is_stranded = frontier.url_filter.has_every_seed_on(dead)
                verdicts[each.job] = Verdict(status, count_failures(store, each.id)[1], is_stranded)
    return verdicts


def _status(verdicts: list[Verdict]) -> str:
    statuses = {verdict.status for verdict in verdicts}
    if "page-limit" in statuses:
        return "page-limit"
    if statuses == {"failed"}:  # one shard alone may simply own none of the hosts
        return "failed"
    if not any(verdict.has_faults for verdict in verdicts):
        return "complete"
    return "stranded" if any(verdict.is_stranded for verdict in verdicts) else "partial"


def conclude(folder: Path, statuses: dict[str, str]) -> None:
    with Store(folder, write=True) as store, store.transaction():
        for each in store.history.passes():
            if each.job in statuses and each.ended is None:
                set_status(store, each.id, statuses[each.job])
        store.outbox.drop_ended()
        collect_garbage(store, is_shard=True)
