"""A cluster's pass is one pass on each shard, all with one resume key. They begin and end together."""

import time
import uuid
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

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
LOCK_TIMEOUT = 30  # seconds to wait for the workers of a killed driver to exit


def read_history(folder: Path) -> tuple[str, list[Pass]]:
    """The contact and the passes that a shard remembers. Makes its store if it is new."""
    deadline = time.monotonic() + LOCK_TIMEOUT
    while is_locked(folder) and time.monotonic() < deadline:
        time.sleep(0.1)
    with Store(folder, create=True) as store:
        return store.metadata("contact"), store.history.passes()


def merged(shards: Sequence[list[Pass]]) -> list[Pass]:
    """The cluster's passes, numbered afresh. After a kill, some shards may lack the latest."""
    parts = defaultdict(list)
    key_of = {}
    for each in sorted((each for passes in shards for each in passes), key=lambda each: each.started):
        parts[each.resume_key].append(each)
        key_of.update(dict.fromkeys(each.seeds, each.resume_key))
    seeds = defaultdict(list)
    for seed, key in key_of.items():
        seeds[key].append(seed)
    keys = [key for key in parts if key in seeds]
    return [_sum(parts[key])._replace(id=number, seeds=seeds[key]) for number, key in enumerate(keys, 1)]


def _sum(parts: list[Pass]) -> Pass:
    least_finished = min(parts, key=lambda part: list(STATUSES).index(part.status))
    counts: dict[str, Any] = {name: sum(getattr(part, name) for part in parts) for name in COUNTS}
    return least_finished._replace(started=parts[0].started, **counts)


def resume_key_for(group: SeedGroup, shards: Sequence[list[Pass]]) -> str:
    """The key of the group's pass if every shard can resume it, or else a new key."""
    seeds = set(group.seeds)
    parts = [each for passes in shards for each in passes if set(each.seeds) == seeds]
    resumable = [
        part for part in parts if can_resume(_with_whole_count(part), group.options, parts[0].resume_key)
    ]
    return parts[0].resume_key if len(resumable) == len(shards) else uuid.uuid4().hex


def _with_whole_count(part: Pass) -> Pass:
    """When a pass has stopped at its limit, the shards have stored that many between them."""
    return part._replace(stored=max(part.stored, options_of(part).max_pages or 0))


def apply_refresh_guard(
    shards: ShardClient, keys: list[str], dead: set[str], confirmed: set[str]
) -> dict[str, str]:
    """Once nothing is left to fetch, remove the pages that are gone. Passes are named by their keys."""
    results = shards.on_stores(_guard_shard, keys, dead, confirmed)
    return {key: _status(*zip(*(shard[key] for shard in results), strict=True)) for key in keys}


def _guard_shard(
    store: Store, keys: list[str], dead: set[str], confirmed: set[str]
) -> dict[str, tuple[str, bool, bool]]:
    """For each pass: its status on this shard, whether anything went wrong, and whether it is stranded."""
    results = {}
    with store.transaction():
        for each in (each for each in store.history.passes() if each.resume_key in keys):
            frontier = Frontier(store, each.id, options_of(each))
            guard_refresh(store, frontier, confirmed=each.resume_key in confirmed)
            status, has_faults = final_status(store, frontier), count_failures(store, each.id)[1]
            results[each.resume_key] = status, has_faults, frontier.url_filter.has_every_seed_on(dead)
    return results


def _status(statuses: Sequence[str], have_faults: Sequence[bool], are_stranded: Sequence[bool]) -> str:
    if "page-limit" in statuses:
        return "page-limit"
    if set(statuses) == {"failed"}:  # one shard alone may simply own none of the hosts
        return "failed"
    return "complete" if not any(have_faults) else "stranded" if any(are_stranded) else "partial"


def end_passes(store: Store, statuses: dict[str, str]) -> None:
    """Record the status of each pass, by its key."""
    with store.transaction():
        for each in store.history.passes():
            if each.resume_key in statuses and each.ended is None:
                set_status(store, each.id, statuses[each.resume_key])
        store.outbox.drop_ended()
        collect_garbage(store, is_shard=True)
