"""The few lines with which a crawl ends. No limit and no failure goes unmentioned."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from search.terminal import default_data
from search.wording import counted
from tse_spider.store import Store
from tse_spider.store.fates import fate_of
from tse_spider.store.history import STATUSES, Pass
from tse_spider.store.urls import UrlRecord

MAX_EXAMPLES = 5
_LIMITS = ("depth", "trap", "long-url", "too-large", "no-contact", "private-address")


class Summary(NamedTuple):
    lines: list[str]
    succeeded: bool


def summarise(store: Store, pass_ids: list[int], seconds: float) -> Summary:
    passes = [each for each in store.history.passes() if each.id in pass_ids]
    statuses = {each.status for each in passes}
    problems = list(_seed_problems(store, passes))
    if statuses == {"failed"}:
        return Summary(
            [f"tse: could reach no seed: {'; '.join(problems + list(_kept(store, passes)))}"], False
        )
    lines = [_changes(store, passes, seconds), *_skips(store, pass_ids)]
    lines += [f"Seed {problem}." for problem in problems]
    troubled = [server for server in store.history.servers() if server.trouble]
    lines += [f"Gave up on {server.origin}: {server.trouble}." for server in troubled[:MAX_EXAMPLES]]
    lines += [
        f"{note[0].upper()}{note[1:]}." for note in _kept(store, passes) if any(p.withheld for p in passes)
    ]
    if statuses != {"complete"}:
        status = "partial" if "failed" in statuses else min(statuses, key=list(STATUSES).index)
        lines.append(f"Not complete: the crawl {STATUSES[status]}.")
    data = "" if store.data == default_data() else f" --data {shlex.quote(str(store.data))}"
    lines.append(f"Next: tse search WORDS{data}   or   tse serve{data}   or   tse report{data}")
    return Summary(lines, "stopped" not in statuses)


def _changes(store: Store, passes: list[Pass], seconds: float) -> str:
    names = ("added", "changed", "unchanged", "removed")
    totals = {name: sum(getattr(each, name) for each in passes) for name in names}
    changes = ", ".join(f"{total:,} {name}" for name, total in totals.items() if total) or "no change"
    return f"{counted(len(store.pages), 'page')} to search after {seconds:.1f} s: {changes}."


def _skips(store: Store, pass_ids: list[int]) -> Iterator[str]:
    marks = ", ".join("?" * len(pass_ids))
    rows = store.db.execute(
        f"""SELECT outcome, count(*), max(detail), count(nullif(detail, '')) FROM outcomes
        WHERE seed IS NULL AND outcome = 'nofollow' OR seed IN (SELECT id FROM seeds WHERE pass IN ({marks}))
        GROUP BY 1 ORDER BY 2 DESC""",
        pass_ids,
    ).fetchall()
    if skips := [
        f"{count:,} {name}" for name, count, *_ in rows if fate_of(name).is_skip or name == "duplicate"
    ]:
        yield f"Skipped: {', '.join(skips)}. `tse why URL` explains any of them."
    for name, count, detail, _ in rows:
        if name in _LIMITS:
            example = f" ({detail})" if detail else ""
            remedy = fate_of(name).remedy
            yield f"Limit: {counted(count, 'URL')} skipped as {name}{example}; to lift it: {remedy}."
    cut = store.db.execute(
        "SELECT count(*), min(url) FROM urls WHERE fate IN ('stored', 'sitemap') AND detail != ''"
    )
    for count, url in cut:
        if count:
            yield f"Limit: links were left out of {counted(count, 'page')} with too many, such as {url}."


def _seed_problems(store: Store, passes: list[Pass]) -> Iterator[str]:
    problems = [problem for each in passes for seed in each.seeds if (problem := _seed_problem(store, seed))]
    yield from problems[:MAX_EXAMPLES]
    if len(problems) > MAX_EXAMPLES:
        yield f"list goes on: {len(problems) - MAX_EXAMPLES} more are in `tse report`"
    if not problems and all(each.status == "failed" for each in passes):
        yield f"{passes[0].seeds[0]} leads to no page within the crawl's limits (see `tse report`)"


def _seed_problem(store: Store, seed: str) -> str | None:
    end = _end_of_redirects(store, seed)
    if end is None or not fate_of(end.fate).is_skip:
        return None
    fate = fate_of(end.fate)
    route = seed if end.url == seed else f"{seed} redirects to {end.url}, which"
    notes = "; ".join(note for note in (end.detail, fate.remedy if not end.detail else "") if note)
    return f"{route} {fate.meaning}{f' ({notes})' if notes else ''}"


def _end_of_redirects(store: Store, url: str) -> UrlRecord | None:
    seen = set()
    while (record := store.urls.record(url)) and record.fate in ("moved", "redirect") and url not in seen:
        seen.add(url)
        url = record.redirects_to or url
    return record


def _kept(store: Store, passes: list[Pass]) -> Iterator[str]:
    if withheld := sum(each.withheld for each in passes):
        yield (
            f"most of a site seems to be gone, so {counted(withheld, 'page')} that it no longer serves"
            " stayed; if they really are gone, run the same command with --confirm-removals"
        )
    elif pages := len(store.pages):
        yield f"the {counted(pages, 'stored page')} can still be searched"
