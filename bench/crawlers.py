"""The command line of each crawler, and how to count what it saved."""

import sys
from pathlib import Path

from tse_spider.store import Store


def tse(urls: list[str], folder: Path, *options: str) -> list[str]:
    return [str(Path(sys.executable).with_name("tse")), "crawl", *urls, "--data", str(folder), *options]


def textbook(urls: list[str], folder: Path, *settings: str) -> list[str]:
    return [sys.executable, "-m", "bench.peers.textbook", " ".join(urls), str(folder), *settings]


def crawlee(url: str, folder: Path, limit: int) -> list[str]:
    return [sys.executable, "-m", "bench.peers.crawlee_parsel", url, str(folder), str(limit)]


def saved_urls(folder: Path) -> set[str]:
    """A peer keeps a file for each page, with its URL as the first line."""
    if (folder / "pages").is_dir():
        return {path.read_bytes().partition(b"\n")[0].decode() for path in (folder / "pages").iterdir()}
    with Store(folder) as store:
        return {record.url for record in store.urls.records("stored")}
