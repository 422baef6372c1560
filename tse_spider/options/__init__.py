"""The terms on which a seed is crawled. They are remembered with it."""

from dataclasses import dataclass, replace
from typing import Self

SCOPES = ("directory", "host", "domain", "web")


@dataclass(frozen=True, slots=True)
class CrawlOptions:
    depth: int | None  # None is no limit
    max_pages: int | None
    scope: str
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    delay: float
    order: str
    allow_private: bool
    avoid_traps: bool
    max_url_length: int
    max_redirects: int
    needs_headers: bool  # their values are never stored

    def can_resume(self, earlier: Self) -> bool:
        """Whether a frontier that was built on the earlier terms is right for these."""
        return self == replace(earlier, max_pages=self.max_pages, delay=self.delay, order=self.order)
