"""Leave to send one request. Its host counts as busy until the fetch is handed back."""

from dataclasses import dataclass

from scrapy import Request

from tse_spider.fetcher.site import Site
from tse_spider.frontier.frontier import Frontier
from tse_spider.items import PageItem
from tse_spider.store.pages import PageMeta, RawResponse
from tse_spider.store.visit import Visit


@dataclass(eq=False)
class FetchItem:
    url: str
    site: Site
    started: float = 0
    is_open: bool = True
    was_sent: bool = False  # no downloader middleware stopped the request
    replacement: Request | None = None  # the request that a downloader middleware asked for instead
    replacements: int = 0


@dataclass(eq=False)
class Probe(FetchItem):
    """Asks for headers alone: to learn whether a failing site is alive, or to be given a cookie again."""


@dataclass(eq=False, kw_only=True)
class RobotsFetch(FetchItem):
    owner: Site  # whose rules these are; a redirect may lead to another site
    redirects: int = 0
    received: int = 0  # bytes


@dataclass(eq=False, kw_only=True)
class PageFetch(FetchItem):
    frontier: Frontier
    visit: Visit
    page_meta: PageMeta | None
    logs_out: bool = False  # its response cleared the cookie of a login that was working
    raw: RawResponse | None = None  # once it has arrived
    item: PageItem | None = None  # once it is parsed
