"""Which seeds a run crawls, and on what terms."""

from dataclasses import replace
from typing import NamedTuple

from search.common.loopback import is_loopback
from search.common.terminal import say
from search.errors import TseError, UsageError
from tse_spider.crawl.config import CrawlConfig
from tse_spider.frontier.passes import options_of
from tse_spider.options import CrawlOptions
from tse_spider.protocols.urls import host
from tse_spider.store.history import Pass


class SeedGroup(NamedTuple):
    seeds: list[str]
    options: CrawlOptions


def remembered_groups(config: CrawlConfig, passes: list[Pass]) -> list[SeedGroup]:
    """Every remembered seed on its own terms, changed only by the options that this command gives."""
    if not passes:
        raise UsageError(f"{config.data} remembers no seed; name one: tse crawl URL")
    groups = [SeedGroup(each.seeds, replace(options_of(each), **config.given)) for each in passes]
    private = [group for group in groups if group.options.needs_headers]
    if config.headers and len(private) != 1:
        raise UsageError("name the seeds that --header is for")
    if "delay" in config.given and len(groups) > 1:
        raise UsageError("name the seeds that --delay is for")
    if config.options.needs_headers:
        return groups
    skips = [
        f"skipped {group.seeds[0]}: it needs --header again, as values are not stored" for group in private
    ]
    if len(private) == len(groups):
        raise TseError("; ".join(skips))
    for skip in skips:
        say(f"tse: {skip}")
    return [group for group in groups if not group.options.needs_headers]


def check_contact(groups: list[SeedGroup], contact: str) -> None:
    require_contact(groups, contact)
    if not contact and any(group.options.scope == "web" for group in groups):
        say("tse: without --contact, links that leave this machine are not followed")


def require_contact(groups: list[SeedGroup], contact: str) -> None:
    if contact:
        return
    for group in groups:
        if remote := next((seed for seed in group.seeds if not is_loopback(host(seed))), None):
            raise UsageError(
                f"{remote} is on another machine, so its owner must be able to reach you:"
                " add --contact EMAIL (or -s TSE_CONTACT=EMAIL)"
            )
