"""Says when work that reads a whole large collection or site may wait, so that a small refresh is cheap."""

import time
from typing import NamedTuple

from tse_spider.store.pages import Pages

LARGE_PAGES = 50_000  # for fewer, the work takes under a second
MAX_CHANGED_SHARE = 0.05
MAX_SECONDS = 7 * 86_400


class Staleness(NamedTuple):
    """How out of date the result of such work is. The default tolerates nothing."""

    pages: int = 0  # that the work covered
    done_at: int = 0
    changes: int = 0  # of pages since then

    @classmethod
    def after_work_on(cls, pages: int) -> "Staleness":
        return cls(pages, int(time.time())) if pages >= LARGE_PAGES else cls()

    def plus(self, changes: int) -> "Staleness":
        return self._replace(changes=self.changes + changes) if self.pages else self

    def is_tolerable_in(self, pages: Pages) -> bool:
        """Never with private sites, since a page that became private must leave no trace on the others."""
        is_small = self.changes < MAX_CHANGED_SHARE * self.pages
        return is_small and not self.is_overdue and not pages.private_sites

    @property
    def is_overdue(self) -> bool:
        return self.changes > 0 and not 0 <= time.time() - self.done_at < MAX_SECONDS
