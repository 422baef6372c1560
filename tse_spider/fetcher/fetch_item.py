"""One request in flight, with its frontier state. It counts against its host until it is released."""

import asyncio
from dataclasses import dataclass, field
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Response

from tse_spider.fetcher.errors import FetchError
from tse_spider.fetcher.site import Site
from tse_spider.folders.frontier import FolderFrontier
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
    is_rendering: bool = False  # it no longer counts against its host
    was_sent: bool = False  # no downloader middleware stopped the request
    replacement: Request | None = None  # the request that a downloader middleware asked for instead
    replacements: int = 0


@dataclass(eq=False)
class Probe(FetchItem):
    """A request whose body is not read. It checks that a failing site is alive, or gets a cookie again."""


@dataclass(eq=False, kw_only=True)
class RobotsFetch(FetchItem):
    owner: Site  # the site that the rules are for; a redirect may lead to another one
    redirects: int = 0
    received: int = 0  # bytes


@dataclass(eq=False, kw_only=True)
class PassFetch(FetchItem):
    """A request that may carry the credentials of its pass."""

    frontier: Frontier
    logs_out: bool = False  # its response cleared the cookie of a login that was working


class Resource(NamedTuple):
    """What a page's scripts ask for."""

    url: str
    method: str = "GET"
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""
    cookies: tuple[tuple[str, str], ...] = ()  # those that scripts have set


@dataclass(eq=False, kw_only=True)
class ResourceFetch(PassFetch):
    resource: Resource
    page_site: Site  # of the page that asks
    result: asyncio.Future[Response | FetchError] = field(default_factory=asyncio.Future)


@dataclass(eq=False, kw_only=True)
class PageFetch(PassFetch):
    visit: Visit
    page_meta: PageMeta | None
    raw: RawResponse | None = None  # once it has arrived
    item: PageItem | None = None  # once it is parsed

    @property
    def is_route(self) -> bool:
        """A hash route has no request of its own. Its document is fetched as a resource."""
        return "#" in self.url


@dataclass(eq=False, kw_only=True)
class FileFetch(PageFetch):
    """A page that is read from a folder, whatever its URL. No request is sent for it."""

    frontier: FolderFrontier
