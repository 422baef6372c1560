"""`tse why`: explains a URL's outcome, the path to it, and the option that would change it."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

from search.common.wording import counted
from search.errors import UsageError
from search.moderation.bans import covering_ban
from search.moderation.curation import Curation
from tse_spider.collection import open_collection
from tse_spider.collection.paths import LocalPath, local_path
from tse_spider.extract.content import RENDERED_HEADER
from tse_spider.protocols.file_urls import is_file_url
from tse_spider.protocols.urls import canonical
from tse_spider.rendering.installation import how_to_render
from tse_spider.report.collect import add_sources
from tse_spider.report.model import Case
from tse_spider.report.tables import cause, with_rest_counted
from tse_spider.store import Store
from tse_spider.store.reports import page_traits
from tse_spider.store.url_status import describe_status
from tse_spider.store.urls import UrlRecord

MAX_STEPS = 30  # of a path or a chain of redirects


@dataclass(slots=True)
class UrlExplanation:
    """The JSON of `tse why` has exactly these fields."""

    url: str
    outcome: str  # a name in url_status.py, or "unseen"
    explanation: str  # completes the sentence "This URL ..."
    remedy: str = ""
    notes: list[str] = field(default_factory=list)
    depth: int | None = None
    path: list[str] = field(default_factory=list)  # the shortest, from a seed to the URL before this one
    linked_from: list[str] = field(default_factory=list)  # the first few
    links: int = 0  # how many URLs lead here in all


def explain_typed(data: Path, text: str) -> UrlExplanation:
    """Explains a URL, or the path of a file, as a user types it."""
    path = local_path(data, text := text.strip())
    spellings = _spellings_of_path(path) if path else _spellings(text)
    with open_collection(data).read() as store, store.transaction():
        return explain_url(store, spellings)


def _spellings_of_path(path: LocalPath) -> list[str]:
    return [path.url] if path.is_seed else [*(url.removesuffix("$") for url in path.published), path.url]


def _spellings(text: str) -> list[str]:
    typed = [text] if "://" in text or text.startswith("/") else [f"https://{text}", f"http://{text}"]
    spellings = [url for url in map(canonical, typed) if url]
    if not spellings:
        raise UsageError(f"{text!r} is not a URL such as https://example.org/docs/")
    return spellings


def explain_url(store: Store, spellings: list[str]) -> UrlExplanation:
    """Explains the first of these spellings of a URL that the crawl has seen."""
    record = next(filter(None, map(store.urls.record, spellings)), None)
    result = _known(store, record) if record else _unseen(store, spellings[0])
    ban = covering_ban(Curation.load(store.data).bans, result.url)
    if ban:
        if result.outcome == "stored":
            result.explanation = "is stored, but banned"
        result.notes.append(f"The ban {ban} keeps it out of results and crawls.")
        result.remedy = f"tse ban --remove {shlex.quote(ban)}"
    elif result.outcome == "banned":
        result.explanation, result.remedy = "was banned at the last crawl, and is no longer", "crawl again"
    return result


def explanation_lines(result: UrlExplanation) -> Iterator[str]:
    yield f"{result.url} {result.explanation} [{result.outcome}]."
    yield from result.notes
    if result.remedy:
        yield f"To change that: {result.remedy}"
    if result.path:
        yield "Reached through:" if result.depth is None else f"Reached at depth {result.depth}, through:"
        yield from (f"  {url}" for url in result.path)
    if result.links:
        yield f"Linked from {counted(result.links, 'URL')}:"
        yield from (f"  {url}" for url in with_rest_counted(result.linked_from, result.links))


def _known(store: Store, record: UrlRecord) -> UrlExplanation:
    case = Case(record.url, record.status, record.detail)
    add_sources(store, [case])
    result = UrlExplanation(
        record.url, record.outcome, _explanation(record), describe_status(record.status).remedy
    )
    result.depth, result.linked_from, result.links = record.depth, case.linked_from, case.links
    result.path = [step.url for step in _chain(store, record, "referrer")][::-1]
    if record.outcome in ("stored", "duplicate") and record.status not in ("stored", "duplicate", "banned"):
        result.notes.append(f"That is an old copy. By its latest visit it {cause(case)}.")
    for step in _chain(store, record, "redirects_to"):
        result.notes.append(f"It leads to {step.url}, which {_explanation(step)}.")
        result.remedy = result.remedy or describe_status(step.status).remedy
    result.notes += _traits(store, record)
    return result


def _explanation(record: UrlRecord) -> str:
    if record.duplicate_of:
        return f"is a duplicate of {record.duplicate_of}, which stands for it"
    return cause(Case(record.url, record.outcome, record.detail if record.outcome == record.status else ""))


def _chain(store: Store, start: UrlRecord, link: str) -> Iterator[UrlRecord]:
    """Follow a field that names another URL. Redirects can run in a circle."""
    seen = {start.url}
    url = getattr(start, link)
    while url not in seen and len(seen) <= MAX_STEPS and (record := url and store.urls.record(url)):
        yield record
        seen.add(url)
        url = getattr(record, link)


def _traits(store: Store, record: UrlRecord) -> Iterator[str]:
    if any(record.url in each.seeds for each in store.history.passes()):
        yield "It is a seed."
    duplicates, *traits = page_traits(store, record.id)
    if duplicates:
        yield f"It also stands for {counted(duplicates, 'duplicate')}."
    notes = (
        "It was imported.",
        f"It seems to need JavaScript, so text and links may be missing; {how_to_render()}.",
        "It looks like a login form; --login or --cookies lets the crawler sign in.",
    )
    yield from compress(notes, traits)
    if (page := store.pages.at(record.id)) and (how := page.raw.header(RENDERED_HEADER)):
        yield f"Its scripts were run in a browser, which drew it {how}."


def _unseen(store: Store, url: str) -> UrlExplanation:
    result = UrlExplanation(
        url, "unseen", "was never seen: no crawled page or sitemap links to it", "name it as a seed"
    )
    if is_file_url(url):
        result.explanation, result.remedy = "was never seen as a file of a crawled folder", "crawl its folder"
    if store.history.status() not in ("complete", None):
        result.notes.append("The crawl is not complete, so it may yet be found; see `tse report`.")
    if relative := next(filter(None, map(store.urls.record, _relatives(url))), None):
        result.notes.append(
            f"The nearest URL that was seen is {relative.url}, which {_explanation(relative)}."
        )
    return result


def _relatives(url: str) -> Iterator[str]:
    """Other spellings of the URL, then the directories above it."""
    page = url.partition("?")[0].removesuffix("/")
    yield from (page, f"{page}/", f"{page}/index.html", f"{page}.html")
    while page.count("/") > len("//"):
        page = page.rpartition("/")[0]
        yield from (f"{page}/", f"{page}/index.html")
