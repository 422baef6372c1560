"""Finds what rendering needs on this machine, without importing or starting any of it."""

import os
import shutil
from pathlib import Path

from platformdirs import user_cache_path

from search.common.extras import missing_extra

_PROGRAMS = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "microsoft-edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_DOWNLOADS = ("chromium*/*/*headless[-_]shell", "chromium*/*/chrome")  # of `playwright install`


def find_chromium() -> str | None:
    if installed := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return installed
    folder = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or user_cache_path("ms-playwright"))
    return next((str(max(found)) for each in _DOWNLOADS if (found := list(folder.glob(each)))), None)


def what_to_install(chromium: str = "") -> str:
    """Advice on what rendering lacks; empty if nothing. `chromium` is the program that the user named."""
    needs = [extra] if (extra := missing_extra("browser")) else []
    if not (chromium or find_chromium()):
        needs.append("Chromium (apt install chromium, or playwright install chromium)")
    return f"install {' and '.join(needs)}" if needs else ""


def how_to_render() -> str:
    """Advice for a shell that was stored as it was served."""
    return f"to run its scripts, {what_to_install() or 'crawl it from a server, with --render auto'}"
