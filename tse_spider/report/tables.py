"""Turns a report into sentences and tables, for both the text and the HTML layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

from search.common.wording import counted
from tse_spider.report.model import REPORT_STATUSES, Case, Cases, Report, Spread
from tse_spider.store.url_status import describe_status

MAX_DEPTH_BARS = 15

Cell = int | str  # a string may have several lines


@dataclass(slots=True)
class ReportTable:
    heading: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    count: int = 0  # of the rows that exist, if only some are here
    charted: bool = False  # the second column is drawn as bars
    links: bool = True  # whether a URL in it may become a link; not one that a visitor typed

    @property
    def left_out(self) -> int:
        return max(self.count - len(self.rows), 0)


def verdict(report: Report) -> str:
    return f"The crawl {REPORT_STATUSES[report.status]}."


def advice(report: Report) -> list[str]:
    notes = []
    if withheld := sum(each["withheld"] for each in report.passes):
        notes.append(
            f"{counted(withheld, 'page')} would have been lost, and stayed. "
            "If that was no outage, run `tse crawl --confirm-removals`."
        )
    if report.queued:
        notes.append(f"Still waiting to be fetched: {counted(report.queued, 'URL')}.")
    if report.banned:
        notes.append(f"Bans keep {counted(report.banned, 'stored page')} out of the results.")
    return notes


def figures(report: Report) -> list[tuple[str, str, str]]:
    """The headline figures, each as a name, a value and a remark."""
    if report.status == "absent":
        return []
    shown = [
        ("Pages stored", f"{report.pages:,}", ""),
        ("Duplicates", f"{report.duplicates:,}", "stored once, under another URL"),
        (
            "URLs skipped",
            f"{sum(report.skipped.values()):,}",
            counted(report.broken_links.count, "broken link"),
        ),
        ("Pages visited", f"{report.visited:,}", f"in {counted(report.requests, 'request')}"),
        ("Servers visited", f"{len(report.servers):,}", ""),
    ]
    if report.seconds:
        shown.append(
            ("CPU time", _duration(report.cpu_seconds), f"in {_duration(report.seconds)} of crawling")
        )
    if report.pages_per_minute is not None:
        shown.append(("Pages per minute", f"{report.pages_per_minute:,.0f}", ""))
    if links := report.links_per_page:
        shown.append(
            ("Mean links per page", f"{links.mean:,.1f}", f"least {links.least:,}, most {links.most:,}")
        )
    if report.delay:
        least, mean, most = _delays(report.delay)
        shown.append(("Mean delay between hits", mean, f"least {least}, most {most}"))
    return shown


def tables(report: Report, limit: int) -> list[ReportTable]:
    every = [
        _passes(report, limit),
        _depths(report, min(limit, MAX_DEPTH_BARS)),
        _skips(report),
        _servers(report, limit),
        _broken_links("Broken links", report.broken_links),
        _broken_links("Could not be fetched", report.failures),
        _cases("Old copies kept, because the latest visit found no page", report.old_copies),
        _cases("Action links, not followed; to fetch one, name it as a seed", report.action_links),
        ReportTable(
            "Views that add nothing, left out; to fetch them, use --keep-views",
            ("Kind of URL", "URLs", "For example"),
            [(kind.evidence, kind.urls, kind.example) for kind in report.views[:limit]],
            len(report.views),
        ),
        _cases("Traps", report.traps),
        _cases("Cut by a limit", report.cut_by_limits),
        ReportTable(
            "Pages that seem to need JavaScript",
            ("URL",),
            [(case.url,) for case in report.needs_javascript.listed],
            report.needs_javascript.count,
        ),
        _queries("Most frequent queries", report.queries.frequent, report.queries.frequent_count),
        _queries("Queries without results", report.queries.fruitless, report.queries.fruitless_count),
    ]
    return [table for table in every if table.rows]


def cause(case: Case) -> str:
    return describe_status(case.reason).meaning + (f" ({case.detail})" if case.detail else "")


def sources(case: Case) -> Iterator[str]:
    """Lines that name each linking page, and the address in its link if that redirects."""
    for source, written in zip(case.linked_from, case.linked_as, strict=True):
        yield source
        if written not in (case.url, source):
            yield f"  as {written}"
    if case.links > len(case.linked_from):
        yield f"and {case.links - len(case.linked_from):,} more"


def with_rest_counted(urls: Sequence[str], count: int) -> list[str]:
    return [*urls, f"and {count - len(urls):,} more"] if count > len(urls) else list(urls)


def _passes(report: Report, limit: int) -> ReportTable:
    counts = ("added", "changed", "unchanged", "removed", "failed")
    rows = [
        (
            "\n".join(with_rest_counted(each["seeds"][:limit], len(each["seeds"]))),
            each["status"],
            *itemgetter(*counts)(each),
        )
        for each in report.passes[:limit]
    ]
    return ReportTable("Latest pass", ("Seeds", "Status", *map(str.title, counts)), rows, len(report.passes))


def _depths(report: Report, limit: int) -> ReportTable:
    """Pages by depth. The last row sums all greater depths, as there can be hundreds."""
    rows = [(str(depth), pages) for depth, pages in report.depths.items()]
    if len(tail := rows[max(limit - 1, 0) :]) > 1:
        rows[-len(tail) :] = [(f"{tail[0][0]} to {tail[-1][0]}", sum(pages for _, pages in tail))]
    return ReportTable("Pages by depth", ("Depth", "Pages"), rows, charted=True)


def _skips(report: Report) -> ReportTable:
    rows = []
    for reason, count in report.skipped.items():
        status = describe_status(reason)
        remedy = f"\nTo change that: {status.remedy}" if status.remedy else ""
        rows.append((reason, count, f"{report.skipped_examples[reason].url}\n{status.meaning}{remedy}"))
    return ReportTable("Skipped URLs", ("Reason", "URLs", "For example"), rows, charted=True)


def _servers(report: Report, limit: int) -> ReportTable:
    rows = [
        (
            server.origin + (f"\ngiven up: {server.trouble}" if server.trouble else ""),
            server.requests,
            server.software or "not given",
            " / ".join(_delays(server.delay)) if server.delay else "",
        )
        for server in report.servers[:limit]
    ]
    columns = ("Server", "Requests", "Software", "Delay: least / mean / most")
    return ReportTable("Servers", columns, rows, len(report.servers), charted=True)


def _broken_links(heading: str, cases: Cases) -> ReportTable:
    rows = [(f"{case.url}\n{cause(case)}", "\n".join(sources(case)) or "the seeds") for case in cases.listed]
    return ReportTable(heading, ("URL", "Linked from"), rows, cases.count)


def _cases(heading: str, cases: Cases) -> ReportTable:
    return ReportTable(
        heading, ("URL", "Why"), [(case.url, cause(case)) for case in cases.listed], cases.count
    )


def _queries(heading: str, rows: Sequence[tuple[str, int]], count: int) -> ReportTable:
    return ReportTable(heading, ("Query", "Searches"), rows, count, charted=True, links=False)


def _delays(delay: Spread) -> list[str]:
    return [_duration(seconds) for seconds in (delay.least, delay.mean, delay.most)]


def _duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.1f} ms"
    if seconds < 120:
        return f"{seconds:.2f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
