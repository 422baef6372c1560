"""What one process and a cluster share: a site's seeds and options, and the reports on its sweep."""

from collections.abc import Iterable, Iterator, Mapping

from tse_spider.crawl.config import CrawlConfig
from tse_spider.crawl.seed_groups import SeedGroup, remembered_groups, require_contact
from tse_spider.crawl.site_specs import SiteSpec
from tse_spider.frontier.passes import options_of
from tse_spider.protocols.urls import origin
from tse_spider.report.model import Case
from tse_spider.report.tables import cause
from tse_spider.runner import groups_of
from tse_spider.service.messages import PageTotal, SweepEnd
from tse_spider.store import Store
from tse_spider.store.history import LOGIN_FAILED, Pass
from tse_spider.store.reports import pages_by_pass


def pass_of(spec: SiteSpec, passes: Iterable[Pass]) -> Pass | None:
    return next((each for each in passes if set(each.seeds) == set(spec.seeds)), None)


def group_of(spec: SiteSpec, config: CrawlConfig, passes: list[Pass]) -> SeedGroup:
    """Reads the credentials afresh. Raises TseError if the site cannot be crawled."""
    if spec.settings is None:
        (group,) = remembered_groups(config, [past] if (past := pass_of(spec, passes)) else [])
    else:
        (group,) = groups_of(spec, {"TSE_DATA": str(config.data)})
    require_contact([group], config.contact)
    return group


def page_totals(store: Store, sites: Iterable[SiteSpec]) -> Iterator[PageTotal]:
    pages, pass_by_seed = pages_by_pass(store), {s: p for p in store.history.passes() for s in p.seeds}
    for spec in sites:
        if past := pass_by_seed.get(spec.name):
            yield PageTotal(spec.name, pages.get(past.id, 0), options_of(past).is_logged_in)
        else:
            yield PageTotal(spec.name, 0, has_login=True)


def sweep_end(store: Store, spec: SiteSpec, past: Pass, troubles: Mapping[str, str]) -> SweepEnd:
    """`troubles` has the reason for each origin that was given up."""
    problem = LOGIN_FAILED if past.login_failed else ""
    if not problem and past.status in ("failed", "stranded"):
        end = store.refresh.end_of_redirects(store.urls.ids[spec.name])
        of_seed = f"its seed {cause(Case(end.url, end.status, end.detail))}"
        problem = troubles.get(origin(end.url)) or of_seed
    return SweepEnd(spec.name, past.started, problem, changes_in(past._asdict()), past.failed, past.withheld)


def changes_in(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[name]:,} {name}" for name in ("added", "changed", "removed") if counts[name])
