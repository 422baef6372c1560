"""Begins, resumes and ends passes. A pass is one crawl of a group of seeds."""

from collections.abc import Callable
from dataclasses import asdict

import msgspec

from tse_spider.frontier.frontier import Frontier
from tse_spider.options import CrawlOptions
from tse_spider.protocols.file_urls import is_file_url
from tse_spider.store import Store
from tse_spider.store.history import Pass
from tse_spider.store.passes import begin_pass, count_failures, discard_frontier, resume_pass, set_status


def options_of(past: Pass) -> CrawlOptions:
    return msgspec.convert(past.options, CrawlOptions)


def open_pass(
    store: Store,
    seeds: list[str],
    options: CrawlOptions,
    resume_key: str,
    passes: list[Pass],
    make_frontier: Callable[[Store, int, CrawlOptions], Frontier] = Frontier,
) -> Frontier:
    """Resume the pass, among the given ones, that these seeds left unfinished; or else begin one."""
    wanted = set(seeds)
    past = next((each for each in passes if seeds[0] in each.seeds and wanted == set(each.seeds)), None)
    if past and can_resume(past, options, resume_key):
        resume_pass(store, past.id, asdict(options))
        return make_frontier(store, past.id, options)
    pass_id = begin_pass(store, seeds, asdict(options), resume_key)
    for other in passes:
        if shared := wanted.intersection(other.seeds):
            if options_of(other).ignore_robots != options.ignore_robots:  # a 304 would keep the old marks
                store.pages.clear_validators_of(shared)
            discard_frontier(store, other.id)
    frontier = make_frontier(store, pass_id, options)
    frontier.add_seeds()
    if options.max_pages is not None:  # known pages go first, so that a refresh does not outgrow the limit
        frontier.add_known_pages()
    return frontier


def can_resume(past: Pass, options: CrawlOptions, resume_key: str) -> bool:
    if any(map(is_file_url, past.seeds)):  # a new pass skips the stored files, and sees what has changed
        return False
    if (
        past.ended is not None
        or resume_key not in ("", past.resume_key)
        or not options.can_resume(options_of(past))
    ):
        return False
    return past.status != "page-limit" or options.max_pages is None or options.max_pages > past.stored


def close_pass(store: Store, frontier: Frontier, *, is_over: bool, is_stranded: bool) -> None:
    """Record how the run leaves the pass. Stranded means that all its seeds' sites went down."""
    status = final_status(store, frontier)
    if is_stranded and status == "partial":
        status = "stranded"
    set_status(store, frontier.id, status if is_over else "stopped")


def final_status(store: Store, frontier: Frontier) -> str:
    """Count the pass's failures, and return the status that it has if it may fetch nothing more."""
    reached_a_page, has_faults = count_failures(store, frontier.id)
    if frontier.queue.lengths:
        return "page-limit"
    return "failed" if not reached_a_page else "partial" if has_faults else "complete"
