"""`tse forget`: deletes seeds, pages and directories from every file of a collection.

The plan is saved before anything changes, and each step can be repeated. So if the command is killed,
the same command finishes the work.
"""

import shutil
from contextlib import suppress
from itertools import chain
from pathlib import Path

import msgspec

from search.common.data_dir import PLAN_FILE
from search.common.files import replace_durably, sync_directory
from search.document import text_of
from search.errors import TseError
from search.moderation.bans import BanList
from search.moderation.curation import Curation, edit_rules
from search.moderation.sites import site_key
from search.moderation.usage import discard_unsaved_counts, forget_usage, query_words, words_in
from tse_spider.collection.base import Collection
from tse_spider.freshness.schedule import forget_sites
from tse_spider.frontier.ownership import release_seeds
from tse_spider.store import Store
from tse_spider.store.curation import sites_in_use
from tse_spider.store.erasure import (
    Erasure,
    apply_erasure,
    duplicates_of,
    known_ids,
    plan_erasure,
    purge,
    urls_where,
)
from tse_spider.store.passes import drop_seeds

# What commands that were killed may have left.
_TEMPORARY_FILES = (".merged_store-*", ".atlas-*", ".backup-*", ".*.draft", "index/.*.draft")


class ForgetPlan(msgspec.Struct):
    targets: list[str]
    erasure: Erasure
    pages_before: int
    duplicates_erased: list[str]  # of pages that were named alone
    duplicates_kept: list[str]  # outside the directories and seeds that were named


def forget(collection: Collection, targets: list[str]) -> tuple[ForgetPlan, int]:
    """Returns what was deleted, and how many pages are left."""
    data = collection.data
    with collection.write() as writer:
        plan = _unfinished_plan(data)
        if plan is None or plan.targets != targets:
            with writer.draft() as store:
                plan = _plan(store, targets)
            replace_durably(data / PLAN_FILE, msgspec.msgpack.encode(plan))
        discard_unsaved_counts(data)
        asked = query_words(data)
        words = set[str]().union(*writer.on_stores(_words_of_pages, plan.erasure.urls, asked))
        forget_usage(data, plan.erasure.urls, words)
        writer.on_stores(_delete, plan.erasure)
        _forget_readers(data, set[str]().union(*writer.on_stores(sites_in_use, Curation.load(data).readers)))
        try:
            pages_left = writer.update_index(expunge=True)
        except TseError:  # an index that is damaged, or not this store's, may hold the pages too
            pages_left = writer.update_index(fresh=True, expunge=True)
        discard_unsaved_counts(data)
        forget_usage(data, plan.erasure.urls, words)  # the pages could be clicked until now
        writer.on_stores(_purge, collection.is_sharded)
        forget_sites(data, plan.erasure.seeds)
        _remove_temporary_files(data)
        (data / PLAN_FILE).unlink()
        sync_directory(data)
    return plan, pages_left


def _forget_readers(data: Path, sites_left: set[str]) -> None:
    """Delete the readers of the sites that have no page and no seed any more."""
    if set(Curation.load(data).readers.sites) - sites_left:
        with edit_rules(data) as rules:
            rules["readers"] = {
                url: groups for url, groups in rules["readers"].items() if site_key(url) in sites_left
            }


def _unfinished_plan(data: Path) -> ForgetPlan | None:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.msgpack.decode((data / PLAN_FILE).read_bytes(), type=ForgetPlan)
    return None


def _plan(store: Store, targets: list[str]) -> ForgetPlan:
    all_seeds = {seed for each in store.history.passes() for seed in each.seeds}
    pages, patterns = set[int](), []
    for target in (target for target in targets if target not in all_seeds):
        if url_id := _single_page(store, target):
            pages.add(url_id)
        else:
            patterns.append(target)
    duplicates, covered = duplicates_of(store, pages), _urls_under(store, patterns)
    seeds = sorted(all_seeds.intersection(targets) | {s for s in all_seeds if store.urls.find(s) in covered})
    unreached, reassigned = release_seeds(store, seeds)
    erased = pages | duplicates | covered | unreached
    return ForgetPlan(
        targets,
        plan_erasure(store, seeds, erased, reassigned),
        len(store.pages),
        sorted(map(store.urls.url_of, duplicates)),
        sorted(map(store.urls.url_of, duplicates_of(store, erased))),
    )


def _single_page(store: Store, target: str) -> int | None:
    """The id of the URL, if it names one page rather than a directory."""
    record = store.urls.record(target.removesuffix("$"))
    if record is None or target.endswith("/"):
        return None
    return (
        record.id if target.endswith("$") or record.outcome in ("stored", "duplicate", "forgotten") else None
    )


def _urls_under(store: Store, targets: list[str]) -> set[int]:
    """Raises if a target covers nothing, as it was probably mistyped."""
    if not targets:
        return set()
    patterns = {target: _patterns_of(target) for target in targets}
    url_ids = urls_where(store, BanList(chain(*patterns.values())).covers)
    for target, own in patterns.items():
        is_known = store.urls.has_prefix(own[0].removesuffix("*"))  # a quick test for the usual spelling
        if not (is_known or any(map(BanList(own).covers, map(store.urls.url_of, url_ids)))):
            raise TseError(
                f"{target} is not a seed, a page or a directory here, so nothing was forgotten;"
                " `tse forget --list` shows the seeds"
            )
    return url_ids


def _patterns_of(target: str) -> list[str]:
    """In the syntax of bans. Unlike a ban, /index.php does not cover /index.php?title=Other."""
    if target.endswith(("*", "$")):
        return [target]
    return [f"{target}*"] if target.endswith("/") else [f"{target}/*", f"{target}$"]


def _words_of_pages(store: Store, urls: list[str], wanted: set[str]) -> set[str]:
    """The wanted words that are in the pages' URLs or text."""
    found = wanted & words_in(" ".join(urls))
    for url_id in known_ids(store, urls) if wanted else ():
        if page := store.pages.at(url_id):
            item = page.item
            texts = [value for value in msgspec.to_builtins(item).values() if isinstance(value, str)]
            found |= wanted & words_in(" ".join([*texts, text_of(item.sections)]))
    return found


def _delete(store: Store, erasure: Erasure) -> None:
    with store.transaction():
        drop_seeds(store, erasure.seeds)
        apply_erasure(store, erasure)


def _purge(store: Store, is_shard: bool) -> None:
    purge(store, is_shard)
    if is_shard:  # it has a copy of the rules
        _forget_readers(store.data, set(store.pages.private_sites.readers.sites))
    _remove_temporary_files(store.data)


def _remove_temporary_files(folder: Path) -> None:
    for path in (path for pattern in _TEMPORARY_FILES for path in folder.glob(pattern)):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
