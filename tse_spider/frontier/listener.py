"""What a frontier tells the change log of `tse run`. In any other crawl, nothing listens."""

from typing import NamedTuple

from tse_spider.protocols.sitemaps import Sitemap
from tse_spider.store.visit import State, Visit


class Validators(NamedTuple):
    etag: str = ""
    last_modified: str = ""


class FetchListener:
    def page_changed(self, visit: Visit) -> None:
        """The page differs from its stored copy. `visit_ended` follows."""

    def sitemap_read(self, visit: Visit, sitemap: Sitemap, validators: Validators) -> None:
        """`visit_ended` follows."""

    def visit_ended(self, visit: Visit, state: State) -> None:
        """The URL was fetched, or refused at the last moment."""

    def validators(self, visit: Visit) -> Validators | None:
        """The ETag and date of a URL that holds no page, such as a sitemap, for a conditional request."""
        return None
