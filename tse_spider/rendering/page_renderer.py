"""Decides whether a fetched page is rendered, and gives the spider the item of its drawn page."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from scrapy.http import Response

from tse_spider.extract.content import RENDERED_HEADER
from tse_spider.fetcher.errors import FetchError
from tse_spider.fetcher.fetch_item import FileFetch, PageFetch, Resource
from tse_spider.fetcher.fetcher import Fetcher
from tse_spider.fetcher.headers import all_headers
from tse_spider.items import PageItem
from tse_spider.protocols.urls import without_route
from tse_spider.rendering.failures import cause_of_loss
from tse_spider.rendering.renderer import Drawn, Renderer
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse

_STOP_SECONDS = 0.2

Parse = Callable[[Response], Awaitable[list[Any]]]
Result = TypeVar("Result")


class PageRenderer:
    """A method that returns nothing has ended the fetch, or left it for the next run."""

    def __init__(
        self,
        renderer: Renderer,
        fetcher: Fetcher,
        store: Store,
        is_closing: Callable[[], bool],
        max_bytes: int,
    ) -> None:
        self._renderer = renderer
        self._resources = renderer.resources
        self._fetcher = fetcher
        self._store = store
        self._is_closing = is_closing
        self._max_bytes = max_bytes

    async def shell_of(self, fetch: PageFetch, placeholder: Response) -> Response | None:
        """The response for a hash route: that of its document, which is fetched once."""
        getting = self._resources.get(fetch, Resource(without_route(fetch.url)), may_be_action=True)
        result = await self._unless_closing(getting)
        if isinstance(result, FetchError):
            self._fetcher.fail(fetch, result)
        elif result is not None:
            assert placeholder.request and result.request
            request = placeholder.request.replace(headers=result.request.headers)
            return result.replace(url=fetch.url, request=request)
        return None

    async def output_of(
        self, fetch: PageFetch, shell: Response, output: list[Any], parse: Parse
    ) -> list[Any]:
        """The spider's output for the page, given that for its response."""
        item, mode = output[0], fetch.frontier.options.render
        is_wanted = mode == "always" or (mode == "auto" and item.needs_javascript)
        is_wanted &= item.filetype == "html" and not item.noindex and not isinstance(fetch, FileFetch)
        if is_wanted and not self._renderer.what_to_install:
            return await self._drawn_output(fetch, shell, item, parse)
        if is_wanted and (mode == "always" or self._was_rendered(fetch)):
            self._fetcher.fail(fetch, FetchError("render-failed", self._renderer.what_to_install))
        elif fetch.is_route:
            self._fetcher.redirect(fetch, without_route(fetch.url), "moved")
        else:
            return output
        return []

    def _was_rendered(self, fetch: PageFetch) -> bool:
        stored = self._store.pages.at(fetch.visit.id)
        return bool(stored and stored.raw.header(RENDERED_HEADER))

    async def _drawn_output(
        self, fetch: PageFetch, shell: Response, bare: PageItem, parse: Parse
    ) -> list[Any]:
        if not fetch.is_route:
            self._resources.begin_render(fetch)
            self._resources.keep_shell(fetch, shell)
        drawn = await self._unless_closing(self._renderer.draw(fetch, shell, bare))
        if isinstance(drawn, Drawn) and 0 < self._max_bytes < len(drawn.response.body):
            drawn = FetchError("too-large", "the drawn page is past DOWNLOAD_MAXSIZE")
        if not isinstance(drawn, Drawn):
            if drawn:
                self._fetcher.fail(fetch, drawn)
            return []
        output = await parse(drawn.response)
        item = output[0]
        fetch.frontier.url_filter.lift_robots_marks(item)
        if drawn.leaves_for and item.has_little_text:
            self._fetcher.redirect(fetch, drawn.leaves_for)
        elif error := cause_of_loss(
            fetch, drawn.failures, bare, item, partial(self._store.pages.at, fetch.visit.id)
        ):
            self._fetcher.fail(fetch, error)
        else:
            fetch.raw = RawResponse(drawn.response.body, all_headers(drawn.response))
            return output
        return []

    async def _unless_closing(self, work: Awaitable[Result]) -> Result | None:
        """A crawl that is closing sends no more requests, so the work might never end."""
        task = asyncio.ensure_future(work)
        while not (await asyncio.wait([task], timeout=_STOP_SECONDS))[0]:
            if self._is_closing():
                task.cancel()
                return None
        return task.result()
