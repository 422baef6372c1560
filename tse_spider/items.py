"""The item that the spider yields for each page."""

from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Self

from tse_spider.extract.content import Content

_content_fields = attrgetter(*Content.__dataclass_fields__)


@dataclass
class _Located:
    url: str  # a base class of its own, so that it comes first in feeds


@dataclass
class PageItem(Content, _Located):
    """A page's content and its place in the crawl. Feeds cannot hold its bytes, so a PendingPage does."""

    depth: int = 0
    fingerprint: str = ""  # pages that share one are duplicates
    extra: dict[str, Any] = field(default_factory=dict)  # for a user's own pipelines; saved with the page

    def copy(self) -> "PageItem":
        """A shallow copy, several times as fast as `dataclasses.replace` makes one."""
        return PageItem(*_item_fields(self))

    @classmethod
    def of(cls, url: str, content: Content, depth: int = 0) -> Self:
        return cls(url, *_content_fields(content), depth=depth)  # type: ignore[misc]


_item_fields = attrgetter(*PageItem.__dataclass_fields__)
