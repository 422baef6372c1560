"""The Chromium of a run, and its tabs. It starts when the first page needs it."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Browser as Chromium
from playwright.async_api import Error, Playwright, async_playwright

from tse_spider.fetcher.site import MAX_RENDERS
from tse_spider.rendering.tab import RenderError, Tab

MAX_HEAP_MB = 1024  # of one page's scripts
PAGES_PER_TAB = 100  # after which it is replaced, so that what pages leak is freed
CLOSE_SECONDS = 10
IDLE_SECONDS = 120  # after which the browser ends, until a page needs it again

# This list replaces Playwright's. A window's toolbars cost more to draw than most pages do.
FEATURES_FLAG = (
    "--disable-features="
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter,OptimizationHints,Translate,LensOverlay,"
    "AimEnabled,PaintHolding,InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "WebUIOmniboxFullPopup,PreloadTopChromeWebUI,BackForwardCache,SpareRendererForSitePerProcess,RenderDocument"
)
_FLAGS = (
    # Whatever `Tab` does not answer has no network: WebSockets, WebRTC, and the browser's own calls.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # its name in the headless shell
    f"--js-flags=--max-old-space-size={MAX_HEAP_MB}",
    FEATURES_FLAG,
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-ipc-flooding-protection",
)


class Browser:
    def __init__(self, program: str, is_sandboxed: bool) -> None:
        self._program = program
        self._is_sandboxed = is_sandboxed and os.geteuid() != 0  # Chromium has no sandbox for root
        self._playwright: Playwright | None = None
        self._chromium: Chromium | None = None
        self._failure = ""
        self._starting = asyncio.Lock()
        self._room = asyncio.Semaphore(MAX_RENDERS)
        self._idle: list[tuple[object, Tab]] = []
        self._busy = 0
        self._idle_timer: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def tab(self, owner: object) -> AsyncIterator[Tab]:
        """A tab that only pages of this owner have used. After an error it is closed."""
        async with self._room:
            self._busy += 1
            tab, is_reusable = None, False
            try:
                tab = await self._tab_of(owner)
                yield tab
                is_reusable = tab.pages < PAGES_PER_TAB
            except Error as error:
                raise RenderError("it crashed the browser", may_pass=True) from error
            finally:
                self._busy -= 1
                if self._idle_timer:
                    self._idle_timer.cancel()
                self._idle_timer = asyncio.create_task(self._end_when_idle())
                if tab and is_reusable:
                    self._idle.append((owner, tab))
                elif tab:
                    await tab.close()

    async def _end_when_idle(self) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        if not self._busy:
            self._idle_timer = None
            await self.close()

    async def _tab_of(self, owner: object) -> Tab:
        chromium = await self._running()
        for entry in reversed(self._idle):
            if entry[0] == owner:
                self._idle.remove(entry)
                return entry[1]
        if len(self._idle) + self._busy > MAX_RENDERS:
            await self._idle.pop(0)[1].close()
        return await Tab.open(chromium)

    async def _running(self) -> Chromium:
        async with self._starting:
            if self._failure:
                raise RenderError(self._failure)
            if self._chromium is None or not self._chromium.is_connected():
                self._idle.clear()
                self._chromium = await self._launch()
            return self._chromium

    async def _launch(self) -> Chromium:
        self._playwright = self._playwright or await async_playwright().start()
        try:
            return await self._playwright.chromium.launch(
                executable_path=self._program,
                args=_FLAGS,
                chromium_sandbox=self._is_sandboxed,
                handle_sigint=False,
            )
        except Error as error:
            cause = error.message.partition("\n")[0].partition(": ")[2]
            if self._is_sandboxed and "sandbox" in error.message.lower():
                cause = "this system allows it no sandbox; -s TSE_BROWSER_SANDBOX=0 does without"
            self._failure = f"{self._program} did not start: {cause}"
            raise RenderError(self._failure) from error

    async def close(self) -> None:
        """Playwright's own process ends the browser and deletes its profile, also if the crawl is killed."""
        if self._idle_timer:
            self._idle_timer.cancel()
        playwright, self._playwright, self._chromium = self._playwright, None, None
        if playwright:
            with suppress(TimeoutError):
                await asyncio.wait_for(playwright.stop(), CLOSE_SECONDS)
