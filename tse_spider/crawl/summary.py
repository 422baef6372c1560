"""The summary that a crawl prints when it ends. It names every limit that was hit and every failure."""

import shlex
from collections.abc import Iterator

from search.common.terminal import default_data, say
from search.common.wording import counted
from tse_spider.protocols.urls import origin
from tse_spider.rendering.installation import how_to_render
from tse_spider.store import Store
from tse_spider.store.history import LOGIN_FAILED, STATUSES
from tse_spider.store.refresh import Destination
from tse_spider.store.reports import count_in_passes, failures_in_passes, outcomes_in_passes, outcomes_on_site
from tse_spider.store.url_status import describe_status

MAX_EXAMPLES = 5
NEARLY_EMPTY = 5  # a site with at most this many pages
_LIMITS = ("depth", "view", "trap", "long-url", "too-large", "markup-limit", "no-contact", "private-address")

_REACHED = ("noindex", "dropped", "banned")  # skips that do not make a seed a failure


class Summary:
    """`troubles` has the reason for each site that was given up. `is_cut_off`: no seed's site responded."""

    def __init__(
        self, store: Store, pass_ids: list[int], seconds: float, troubles: dict[str, str], is_cut_off: bool
    ) -> None:
        self.troubles = troubles
        self._store = store
        self._pass_ids = pass_ids
        self._passes = [each for each in store.history.passes() if each.id in pass_ids]
        seeds = {seed: store.urls.find(seed) for each in self._passes for seed in each.seeds}
        self._ends = {seed: store.refresh.end_of_redirects(id_) for seed, id_ in seeds.items() if id_}
        statuses = {each.status for each in self._passes}
        has_failed = is_cut_off or statuses & {"failed", "stopped"} or self._total("login_failed")
        self.succeeded = not (has_failed or self._total("withheld") or self._has_unreached_seed())
        gave_up = _some([f"gave up on {site}: {why}" for site, why in troubles.items()])
        if is_cut_off or statuses == {"failed"}:
            causes = self._seed_problems() or gave_up or ["no seed leads to a page within the crawl's limits"]
            problem = LOGIN_FAILED if self._total("login_failed") else "could reach no seed"
            self.lines = [f"tse: {problem}: {'; '.join(causes + self._what_remains())}"]
            return
        notes = [f"seed {problem}" for problem in self._seed_problems()]
        if self._total("login_failed"):
            notes.append(f"{LOGIN_FAILED}; renew the credentials and run the crawl again")
        notes += [
            *gave_up,
            *_some(list(self._nearly_empty_sites())),
            *self._unrendered(),
            *self._withheld(),
            *self._failures(),
        ]
        if statuses != {"complete"}:
            status = "partial" if "failed" in statuses else min(statuses, key=list(STATUSES).index)
            notes.append(f"not complete: the crawl {STATUSES[status]}")
        sentences = [self._changes(seconds), *self._skips(), *self._cuts(), *notes]
        self.lines = [*(f"{each[0].upper()}{each[1:]}." for each in sentences), self._next_commands()]

    def report(self) -> int:
        """Print the summary, and return the exit status."""
        for line in self.lines:
            say(line)
        return 0 if self.succeeded else 1

    def _total(self, name: str) -> int:
        return sum(getattr(each, name) for each in self._passes)

    def _changes(self, seconds: float) -> str:
        totals = {name: self._total(name) for name in ("added", "changed", "unchanged", "removed")}
        totals["kept as they were"] = count_in_passes(self._store, "old_copies", self._pass_ids)[0]
        changes = ", ".join(f"{total:,} {name}" for name, total in totals.items() if total) or "no change"
        pages = counted(self._store.pages.count_unbanned(), "page")
        return f"{pages} to search after {seconds:.1f} s: {changes}"

    def _skips(self) -> Iterator[str]:
        rows = outcomes_in_passes(self._store, self._pass_ids)
        skips = [row for row in rows if describe_status(row[0]).is_skip or row[0] == "duplicate"]
        if skips:
            counts = ", ".join(f"{count:,} {name}" for name, count, _ in skips)
            yield f"skipped: {counts}. `tse why URL` explains any of them"
        for name, count, detail in skips:
            if name in _LIMITS:
                example = f" ({detail})" if detail else ""
                remedy = (
                    f"; to lift it: {describe_status(name).remedy}" if describe_status(name).remedy else ""
                )
                yield f"limit: {counted(count, 'URL')} skipped as {name}{example}{remedy}"

    def _cuts(self) -> Iterator[str]:
        count, url = count_in_passes(self._store, "cut_by_limits", self._pass_ids)
        if count:
            yield f"limit: links were left out of {counted(count, 'page')} with too many, such as {url}"

    def _nearly_empty_sites(self) -> Iterator[str]:
        """The seeds' sites that robots marks have left with almost no pages."""
        for site in dict.fromkeys(origin(end.url) for end in self._ends.values()):
            counts = outcomes_on_site(self._store, site)
            pages = counts.get("stored", 0)
            marks = {name: counts[name] for name in ("robots", "noindex", "nofollow") if name in counts}
            start = f"nearly empty: {site} gave {counted(pages, 'page')}"
            if pages <= NEARLY_EMPTY and sum(marks.values()) > pages:
                skipped = ", ".join(f"{count:,} {name}" for name, count in marks.items())
                yield f"{start} and keeps crawlers out ({skipped}); if the site is yours, add --ignore-robots"

    def _unrendered(self) -> Iterator[str]:
        count, url = count_in_passes(self._store, "needs_javascript", self._pass_ids)
        if count:
            others = f" (and {count - 1:,} more)" if count > 1 else ""
            yield f"not rendered: {url}{others} seems to need JavaScript; {how_to_render()}"

    def _failures(self) -> Iterator[str]:
        for name, count, url in failures_in_passes(self._store, self._pass_ids):
            status, others = describe_status(name), f" (and {count - 1:,} more)" if count > 1 else ""
            yield f"failed: {url}{others} {status.meaning}; to change that: {status.remedy}"

    def _skipped_seeds(self) -> Iterator[tuple[str, Destination]]:
        """The seeds that were skipped, each with the URL that it leads to."""
        return ((seed, end) for seed, end in self._ends.items() if describe_status(end.status).is_skip)

    def _has_unreached_seed(self) -> bool:
        return any(end.status not in _REACHED for _, end in self._skipped_seeds())

    def _seed_problems(self) -> list[str]:
        return _some([_problem(seed, end) for seed, end in self._skipped_seeds()])

    def _withheld(self) -> list[str]:
        withheld = self._total("withheld")
        note = (
            f"held back: the crawl would remove or overwrite {counted(withheld, 'page')}, as an outage or a"
            " mistake would; if the change is real, run the same command with --confirm-removals"
        )
        return [note] if withheld else []

    def _what_remains(self) -> list[str]:
        removed, pages = self._total("removed"), len(self._store.pages)
        notes = [f"removed {counted(removed, 'page')}"] if removed else []
        return (
            notes
            + self._withheld()
            + [f"{counted(pages, 'stored page')} can still be searched"] * bool(pages)
        )

    def _next_commands(self) -> str:
        data = "" if self._store.data == default_data() else f" --data {shlex.quote(str(self._store.data))}"
        return f"Next: tse search WORDS{data}   or   tse serve{data}   or   tse report{data}"


def _problem(seed: str, end: Destination) -> str:
    status = describe_status(end.status)
    route = seed if end.url == seed else f"{seed} redirects to {end.url}, which"
    note = end.detail or status.remedy
    return f"{route} {status.meaning} ({note})" if note else f"{route} {status.meaning}"


def _some(notes: list[str]) -> list[str]:
    if len(notes) <= MAX_EXAMPLES:
        return notes
    *shown, last = notes[:MAX_EXAMPLES]
    return [*shown, f"{last}, and {len(notes) - MAX_EXAMPLES:,} more like it (see `tse report`)"]
