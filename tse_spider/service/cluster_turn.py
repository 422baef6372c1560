"""Sweeps on a cluster. Its passes begin and end together, so the sites take turns."""

import time
from dataclasses import replace
from math import inf
from multiprocessing.connection import Connection

from search.common.cluster_layout import ClusterLayout
from search.errors import TseError
from tse_spider.cluster.crawl.driver import cluster_driver, refuse_folders_on_ray
from tse_spider.cluster.crawl.messages import SyncReply
from tse_spider.cluster.crawl.passes import merged, read_history
from tse_spider.cluster.merge.merged_store import merged_shards
from tse_spider.collection import open_collection
from tse_spider.crawl.config import read_config
from tse_spider.crawl.seed_groups import SeedGroup
from tse_spider.runner import command_settings
from tse_spider.service.messages import CrawlPlan, Job, Progress, SiteReport, SweepEnd
from tse_spider.service.sweeps import group_of, page_totals, pass_of, sweep_end
from tse_spider.store.shard_dump import Detail

TURN_SECONDS = 20  # after which a turn ends if a site is waiting


def take_turn(plan: CrawlPlan, jobs: list[Job], pipe: Connection) -> None:
    """A job on the pipe is that of a site that waits, and None stops the turn at once."""
    config, specs = read_config(command_settings(plan.settings)), {spec.name: spec for spec in plan.sites}
    is_new, began, is_awaited = not open_collection(config.data).is_sharded, inf, False
    groups: dict[str, SeedGroup] = {}

    def goes_on(replies: list[SyncReply]) -> bool:
        nonlocal began, is_awaited
        began = min(began, time.monotonic())  # the time that the workers take to start does not count
        parts = zip(groups, zip(*(reply.progress for reply in replies), strict=True), strict=True)
        progress = [
            Progress(name, sum(p.stored for p in own), sum(p.queued for p in own)) for name, own in parts
        ]
        pipe.send(progress)
        while pipe.poll():
            if pipe.recv() is None:
                return False
            is_awaited = True
        is_uneven = len({not each.queued for each in progress}) > 1
        return time.monotonic() - began < TURN_SECONDS or not (is_awaited or is_uneven)

    with cluster_driver(plan.settings, None, *plan.cluster, is_new) as driver:
        contacts, passes = zip(*driver.shards.on_all(read_history), strict=True)
        config = replace(config, contact=config.contact or max(contacts))
        for job in jobs:
            try:
                group = group_of(specs[job.site], config, merged(passes))
                refuse_folders_on_ray([group], ClusterLayout.load(config.data))
                groups[job.site] = group._replace(
                    confirms_removals=job.confirms_removals or group.confirms_removals
                )
            except TseError as error:
                pipe.send([SweepEnd(job.site, problem=str(error))])
        if not groups:
            return
        troubles = driver.crawl(plan.settings, list(groups.values()), goes_on).troubles
        with merged_shards(driver.shards, Detail.URL_STATUSES) as store:
            reports: list[SiteReport] = [*page_totals(store, plan.sites)]
            for spec in map(specs.__getitem__, groups):
                if (past := pass_of(spec, store.history.passes())) and past.status != "stopped":
                    reports.append(sweep_end(store, spec, past, troubles))
            pipe.send(reports)
