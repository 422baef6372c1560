"""Builds a report from one snapshot of the store, which a crawl may be writing to."""

from collections.abc import Sequence
from pathlib import Path

from search.common.data_dir import USAGE_FILE
from search.moderation.curation import Curation
from search.moderation.usage import query_counts
from tse_spider.collection import open_collection
from tse_spider.report.model import Case, Cases, Report, Spread, StoppedKind, VisitedServer
from tse_spider.store import Store, reports
from tse_spider.store.history import Server


def collect_report(data: Path, limit: int) -> Report:
    """`limit` bounds each list of URLs or queries. Counts are always whole."""
    collection = open_collection(data)
    if (data / USAGE_FILE).exists() and not collection.has_store():
        return Report("absent", queries=query_counts(data, limit))
    with collection.read() as store, store.transaction():
        report = Report(store.history.status() or "imported", queries=query_counts(data, limit))
        _count_urls(report, store)
        _measure_effort(report, store)
        _list_cases(report, store, limit)
    return report


def _count_urls(report: Report, store: Store) -> None:
    outcomes = store.urls.outcomes()
    report.pages = outcomes.get("stored", 0)
    report.duplicates = outcomes.get("duplicate", 0)
    report.queued = outcomes.get("queued", 0)
    report.skipped = store.urls.skipped()
    report.views = [StoppedKind(*row) for row in store.views.stopped_kinds()]
    curation = Curation.load(store.data)
    if curation.bans:
        report.banned = sum(curation.is_banned(page.url) for page in store.urls.records("stored"))
    report.depths = reports.pages_by_depth(store)
    if report.pages:
        report.links_per_page = Spread(*reports.links_per_page(store))


def _measure_effort(report: Report, store: Store) -> None:
    _, report.seconds, report.cpu_seconds, report.requests, report.visited = store.history.effort()
    if report.seconds:
        report.pages_per_minute = report.visited * 60 / report.seconds
    report.passes = [
        {name: value for name, value in each._asdict().items() if name not in ("id", "resume_key", "options")}
        for each in store.history.passes()
    ]
    servers = store.history.servers()
    report.delay = _delay(servers)
    report.servers = [
        VisitedServer(server.origin, server.software, server.requests, _delay([server]), server.trouble)
        for server in servers
    ]


def _delay(servers: Sequence[Server]) -> Spread | None:
    measured = [server for server in servers if server.gaps]
    if not measured:
        return None
    total = sum((server.mean_gap or 0) * server.gaps for server in measured)
    return Spread(
        min(server.least_gap or 0 for server in measured),
        total / sum(server.gaps for server in measured),
        max(server.most_gap or 0 for server in measured),
    )


def _list_cases(report: Report, store: Store, limit: int) -> None:
    for kind in reports.URL_LISTS:
        setattr(
            report, kind, broken_links(store, limit) if kind == "broken_links" else _cases(store, kind, limit)
        )
    firsts = reports.first_of_each_outcome(store)
    report.skipped_examples = {row[1]: Case(*row) for row in firsts if row[1] in report.skipped}
    add_sources(store, report.failures.listed, limit)


def _cases(store: Store, kind: str, limit: int) -> Cases:
    count, rows = reports.list_urls(store, kind, limit)
    return Cases(count, [Case(*row) for row in rows])


def broken_links(store: Store, limit: int) -> Cases:
    """The first that a link or a seed still leads to, each with its first sources."""
    linked = add_sources(store, _cases(store, "broken_links", -1).listed, limit)
    return Cases(len(linked), linked[:limit])


def add_sources(store: Store, cases: Sequence[Case], limit: int = 20) -> list[Case]:
    """Give each case up to `limit` of the links that lead to it. Returns those that anything leads to."""
    by_id = {url_id: case for case in cases if (url_id := store.urls.find(case.url))}
    linked = set()
    for source, written, target in store.links.leading_to(by_id):
        linked.add(target)
        if source != target:
            case = by_id[target]
            case.links += 1
            if case.links <= limit:
                case.linked_from.append(store.urls.url_of(source))
                case.linked_as.append(store.urls.url_of(written))
    return [case for url_id, case in by_id.items() if url_id in linked]
