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


def link_counts(folder: Path) -> list[int]:
    """How many links TSE or textbook Scrapy found on each page that it saved."""
    if not (folder / "pages").is_dir():
        with Store(folder) as store:
            return [count for (count,) in store.db.execute("SELECT link_count FROM pages WHERE kept")]
    from scrapy.http import HtmlResponse

    from bench.peers.textbook import Textbook

    files = (path.read_bytes().partition(b"\n") for path in (folder / "pages").iterdir())
    links_of = Textbook.rules[0].link_extractor.extract_links
    return [len(links_of(HtmlResponse(url.decode(), body=body))) for url, _, body in files]
