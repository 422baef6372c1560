"""One tab of the browser, driven by the DevTools protocol: it loads a page and waits until it is drawn."""

import asyncio
import json
import time
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, Self

from playwright.async_api import Browser, BrowserContext, CDPSession, Error
from scrapy.http import Response

from tse_spider.credentials.session import set_cookies
from tse_spider.fetcher.headers import all_headers, cookie_pairs
from tse_spider.protocols.urls import canonical, origin, without_route
from tse_spider.rendering.browser_request import BrowserRequest

_LOST_EVENT_SECONDS = 0.3  # the end of some requests, such as a worker's script, is never announced
_WATCH_SECONDS = 0.1
# No forms, pop-ups, dialogs or downloads, and nothing that has no text.
_POLICY = (
    "sandbox allow-scripts allow-same-origin; img-src data: blob:; font-src 'none'; media-src 'none';"
    " object-src 'none'; manifest-src 'none'"
)
# Bodies arrive decoded, and a site's own policy could only add reports to send.
_DROPPED_HEADERS = ("content-length", "content-encoding", "transfer-encoding", "content-security", "refresh")


class RenderError(Exception):
    def __init__(self, detail: str, *, may_pass: bool = False) -> None:
        super().__init__(detail)
        self.may_pass = may_pass  # another page may be the cause


class Snapshot(NamedTuple):
    html: str
    texts: str  # the page's text nodes, with NUL between them
    leaves_for: str | None  # the URL that a script tried to open instead


@dataclass
class RenderJob:
    """A page to draw. `answer` gives the response to each of its requests, or None to refuse it."""

    url: str
    shell: Response
    answer: Callable[[BrowserRequest], Awaitable[Response | None]]
    seconds: float  # that the page may take, besides waiting for responses
    is_shell: bool  # so its title may be that of the whole site
    front_texts: str | None  # those of the page without a route
    leaves_for: str | None = None
    answering: set["asyncio.Task[None]"] = field(default_factory=set)


@cache
def _page_script() -> str:
    parts = (files(__package__).joinpath(name).read_text() for name in ("clock.js", "snapshot.js"))
    return f"(() => {{{''.join(parts)}}})()"


class Tab:
    def __init__(self, context: BrowserContext, session: CDPSession, frame: str) -> None:
        self.pages = 0
        self.url = ""  # of the page that it shows
        self.texts = ""  # and its texts
        self._context = context
        self._session = session
        self._frame = frame
        self._job: RenderJob | None = None
        self._expects_shell = False
        self._has_crashed = False
        self._started = 0  # requests, so far
        self._open: set[str] = set()  # requests whose end the page has not seen
        self._served_cookies: set[str] = set()  # by name; the crawler's own jar sends these
        self._progress = asyncio.Event()
        session.on("Fetch.requestPaused", self._on_paused)
        session.on("Network.requestWillBeSent", self._on_started)
        session.on("Network.loadingFinished", self._on_ended)
        session.on("Network.loadingFailed", self._on_ended)

    @classmethod
    async def open(cls, chromium: Browser) -> Self:
        context = await chromium.new_context(service_workers="block", accept_downloads=False)
        await context.add_init_script(_page_script())
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        await session.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})
        await session.send("Fetch.enable")
        with suppress(Error):  # only for speed: a minimized window is not painted
            window = await session.send("Browser.getWindowForTarget")
            await session.send("Browser.setWindowBounds", window | {"bounds": {"windowState": "minimized"}})
        tree = await session.send("Page.getFrameTree")
        tab = cls(context, session, tree["frameTree"]["frame"]["id"])
        page.on("crash", tab._on_crash)
        page.on("close", tab._on_crash)
        return tab

    async def close(self) -> None:
        with suppress(Error):
            await self._context.close()

    async def draw(self, job: RenderJob, *, reloads: bool) -> Snapshot:
        """Unless it `reloads`, the tab must show another route of the same shell."""
        self.pages += 1
        self._job, job.leaves_for, spent = job, None, 0.0
        drawing = asyncio.create_task(self._draw(job, reloads))
        try:
            while not (await asyncio.wait([drawing], timeout=_WATCH_SECONDS))[0]:
                spent += _WATCH_SECONDS * (not job.answering)
                if self._has_crashed:
                    raise RenderError("it crashed the browser", may_pass=True)
                if spent > job.seconds:
                    raise RenderError(f"its scripts were still running after {job.seconds:g} seconds")
            return drawing.result()
        finally:
            self._job = None
            for task in (drawing, *job.answering):
                task.cancel()

    async def _draw(self, job: RenderJob, reloads: bool) -> Snapshot:
        if reloads:
            await self._load(job.url)
        else:
            await self._call("showRoute", job.url)
        self.url = job.url
        front_texts = job.front_texts.split("\0") if job.front_texts else None
        known = {"isShell": job.is_shell, "frontTexts": front_texts}
        await self._call("remember", known)
        while True:
            await self._quiet_network(job)
            started = self._started
            if (reply := await self._call("step")) and self._started == started:
                drawn = json.loads(reply)
                self.texts = str(drawn["texts"])
                return Snapshot(str(drawn["html"]), self.texts, job.leaves_for)

    async def _load(self, url: str) -> None:
        if "#" in url and self.url:  # the browser would keep the document
            await self._session.send("Page.navigate", {"url": "about:blank"})
        await self._clear_storage()
        self._open.clear()
        self._expects_shell = True
        if error := (await self._session.send("Page.navigate", {"url": url})).get("errorText"):
            raise RenderError(f"the browser refused it: {error}")

    async def _clear_storage(self) -> None:
        """A page's text and requests must not depend on which tab draws it. clock.js clears the rest."""
        if self.url:
            stored = {"origin": origin(self.url), "storageTypes": "indexeddb,cache_storage,file_systems"}
            await asyncio.gather(
                self._session.send("Network.clearBrowserCookies"),
                self._session.send("Storage.clearDataForOrigin", stored),
            )
            self._served_cookies.clear()

    async def _call(self, function: str, argument: object = None) -> Any:
        call = {"expression": f"__tse.{function}({json.dumps(argument)})", "awaitPromise": True}
        reply = await self._session.send("Runtime.evaluate", call)
        if "exceptionDetails" in reply:
            raise RenderError("its scripts kept the page from being read")
        return reply["result"].get("value")

    async def _quiet_network(self, job: RenderJob) -> None:
        idle_since = time.monotonic()
        while job.answering or (self._open and time.monotonic() - idle_since < _LOST_EVENT_SECONDS):
            was_answering = bool(job.answering)
            self._progress.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOST_EVENT_SECONDS):
                    await self._progress.wait()
            if was_answering:
                idle_since = time.monotonic()
        self._open.clear()

    def _on_crash(self, _: object) -> None:
        self._has_crashed = True

    def _on_started(self, event: dict[str, Any]) -> None:
        self._open.add(event["requestId"])
        self._started += 1

    def _on_ended(self, event: dict[str, Any]) -> None:
        self._open.discard(event["requestId"])
        self._progress.set()

    def _on_paused(self, event: dict[str, Any]) -> None:
        """A request between two pages is never answered."""
        if job := self._job:
            self._started += 1
            job.answering.add(task := asyncio.create_task(self._answer(job, event)))
            task.add_done_callback(job.answering.discard)
            task.add_done_callback(lambda _: self._progress.set())

    async def _answer(self, job: RenderJob, event: dict[str, Any]) -> None:
        request = _request_in(event, self._served_cookies)
        if request.kind != "Document" or event["frameId"] != self._frame:
            response = await job.answer(request)
        elif self._expects_shell:
            response, self._expects_shell = job.shell, False
        else:  # status 204 leaves the page as it is
            response = Response(request.url, status=204)
            if (target := canonical(request.url)) and without_route(target) != without_route(job.url):
                job.leaves_for = job.leaves_for or target
        with suppress(Error):  # the page may have withdrawn the request
            if response is None:
                refusal = {"requestId": event["requestId"], "errorReason": "BlockedByClient"}
                await self._session.send("Fetch.failRequest", refusal)
            else:
                self._served_cookies.update(cookie.name for cookie in set_cookies(response))
                await self._session.send("Fetch.fulfillRequest", _fulfilment(event["requestId"], response))


def _request_in(event: dict[str, Any], served_cookies: set[str]) -> BrowserRequest:
    request = event["request"]
    url = request["url"] + request.get("urlFragment", "")
    body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
    headers = {name.lower(): value for name, value in request["headers"].items()}
    cookies = tuple(pair for pair in cookie_pairs(headers.get("cookie", "")) if pair[0] not in served_cookies)
    return BrowserRequest(event["resourceType"], request["method"], url, headers, body, cookies)


def _fulfilment(request_id: str, response: Response) -> dict[str, object]:
    kept = [pair for pair in all_headers(response) if not pair[0].lower().startswith(_DROPPED_HEADERS)]
    lines = (f"{name}: {value}" for name, value in [*kept, ("Content-Security-Policy", _POLICY)])
    return {
        "requestId": request_id,
        "responseCode": response.status,
        "responsePhrase": "-",
        "binaryResponseHeaders": b64encode("\0".join(lines).encode("latin-1")).decode(),
        "body": b64encode(response.body).decode(),
    }
