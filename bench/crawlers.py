"""The command line of each crawler, and how to count what it saved."""

import sys
from pathlib import Path

from bench.peers import NOT_HTML
from bench.processes import TSE
from tse_spider.store import Store


def tse(urls: list[str], folder: Path, *options: str) -> list[str]:
    return [TSE, "crawl", *urls, "--data", str(folder), *options]


def textbook(urls: list[str], folder: Path, *settings: str) -> list[str]:
    return [sys.executable, "-m", "bench.peers.textbook", " ".join(urls), str(folder), *settings]


def crawlee(url: str, folder: Path) -> list[str]:
    return [sys.executable, "-m", "bench.peers.crawlee_parsel", url, str(folder)]


def wget(url: str, folder: Path) -> list[str]:
    """It stays on the URL's host, and in its directory."""
    links = ["--follow-tags=a,area,frame,iframe", f"--reject-regex={NOT_HTML}"]
    scope = ["--recursive", "--level=inf", "--no-parent", *links]
    return ["wget", "--no-config", "--no-proxy", "--quiet", *scope, "-P", str(folder / "mirror"), url]


def saved_urls(folder: Path) -> set[str]:
    """wget names each file after its URL; the other peers write the URL as a file's first line."""
    if (mirror := folder / "mirror").is_dir():
        return {f"http://{path.relative_to(mirror)}" for path in mirror.rglob("*") if path.is_file()}
    if (folder / "pages").is_dir():
        return {path.read_bytes().partition(b"\n")[0].decode() for path in (folder / "pages").iterdir()}
    with Store(folder) as store:
        return {record.url for record in store.urls.records("stored")}


def link_counts(folder: Path) -> list[int]:
    """How many links TSE or textbook Scrapy found on each page that it saved."""
    if not (folder / "pages").is_dir():
        with Store(folder) as store:
            return [count for (count,) in store.db.execute("SELECT link_count FROM pages WHERE is_canonical")]
    from scrapy.http import HtmlResponse

    from bench.peers.textbook import Textbook

    files = (path.read_bytes().partition(b"\n") for path in (folder / "pages").iterdir())
    links_of = Textbook.rules[0].link_extractor.extract_links
    return [len(links_of(HtmlResponse(url.decode(), body=body))) for url, _, body in files]
