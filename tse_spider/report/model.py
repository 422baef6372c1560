"""The data of a report. Its JSON has exactly these fields."""

from dataclasses import dataclass, field
from typing import Any

from search.moderation.usage import QueryCounts
from tse_spider.store.history import STATUSES

REPORT_STATUSES = STATUSES | {
    "imported": "has no seed; any pages were imported",
    "absent": "was made elsewhere; this directory holds only its index",
}


@dataclass(slots=True)
class Spread:
    least: float
    mean: float
    most: float


@dataclass(slots=True)
class Case:
    """A URL that a report lists, with the reason."""

    url: str
    reason: str  # a name in url_status.py
    detail: str = ""
    linked_from: list[str] = field(default_factory=list)  # pages and sitemaps, up to the report's limit
    linked_as: list[str] = field(default_factory=list)  # the URL in each link, which may redirect here
    links: int = 0  # how many links lead here in all


@dataclass(slots=True)
class Cases:
    count: int = 0
    listed: list[Case] = field(default_factory=list)  # up to the report's limit


@dataclass(slots=True)
class StoppedKind:
    """A kind of URL that is left out because it only repeats other pages."""

    evidence: str
    urls: int
    example: str


@dataclass(slots=True)
class VisitedServer:
    origin: str
    software: str
    requests: int
    delay: Spread | None  # in seconds, from the start of one request to the start of the next
    trouble: str


@dataclass(slots=True)
class Report:
    status: str
    pages: int = 0
    duplicates: int = 0
    banned: int = 0  # of the pages
    queued: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    visited: int = 0
    requests: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    pages_per_minute: float | None = None
    links_per_page: Spread | None = None
    delay: Spread | None = None  # over all servers
    depths: dict[int, int] = field(default_factory=dict)
    passes: list[dict[str, Any]] = field(default_factory=list)
    servers: list[VisitedServer] = field(default_factory=list)
    skipped_examples: dict[str, Case] = field(default_factory=dict)
    broken_links: Cases = field(default_factory=Cases)
    failures: Cases = field(default_factory=Cases)
    action_links: Cases = field(default_factory=Cases)
    views: list[StoppedKind] = field(default_factory=list)  # the largest first
    traps: Cases = field(default_factory=Cases)
    cut_by_limits: Cases = field(default_factory=Cases)
    old_copies: Cases = field(default_factory=Cases)
    needs_javascript: Cases = field(default_factory=Cases)
    queries: QueryCounts = field(default_factory=QueryCounts)
