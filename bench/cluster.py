"""Crawl one site, spread over many hosts, with one and two shards: `python -m bench cluster [SITE]`.

SITE is a real one, or "generated" for that of synthetic.py.
Each directory of the site gets one of 64 loopback hosts, and the links are rewritten to match, so most of
them cross hosts. The server answers from memory, on the same cores as the crawl. It gives the wall-clock time
of the whole command, that from the first request to the last, and the CPU time of each shard; the busiest
bounds the second however many cores there are. It runs where there is only loopback.
"""

import argparse
import asyncio
import os
import posixpath
import re
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path

import uvloop

from bench import crawlers
from bench.sites import site_folder
from bench.synthetic import Site
from bench.tables import print_head, print_row
from search import Searcher
from search.common.data_dir import STORE_FILE
from tests.cluster.namespace import ISOLATED
from tse_spider.store import Store

HOSTS = 64
PORT = 8000
GENERATED, GENERATED_PAGES = "generated", 20_000

_RELATIVE_LINK = re.compile(rb'href="([^"#:?]+)')
_NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"


def url_of(path: str) -> str:
    return f"http://127.0.1.{zlib.crc32(posixpath.dirname(path).encode()) % HOSTS + 1}:{PORT}{path}"


@cache
def absolute_link(directory: str, link: bytes) -> bytes:
    return b'href="' + url_of(posixpath.normpath(posixpath.join(directory, link.decode()))).encode()


def html_reply(body: bytes) -> bytes:
    return b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


class SpreadSite(Site):
    """With a directory for each page, so that the hosts get even shares."""

    def path(self, page: int) -> str:
        return f"/{page}/page.html" if page else "/index.html"


def pages_of(site: str) -> Iterator[tuple[str, bytes]]:
    """Each page's path and HTML."""
    if site == GENERATED:
        generated = SpreadSite(GENERATED_PAGES)
        return ((generated.path(page), generated.html(page)) for page in range(GENERATED_PAGES))
    folder = site_folder(site)
    return ((f"/{file.relative_to(folder)}", file.read_bytes()) for file in folder.rglob("*.html"))


def replies_of(pages: Iterator[tuple[str, bytes]]) -> dict[bytes, bytes]:
    def rewritten(directory: str, link: re.Match[bytes]) -> bytes:
        return absolute_link(directory, link[1])

    return {
        path.encode(): html_reply(_RELATIVE_LINK.sub(partial(rewritten, posixpath.dirname(path)), html))
        for path, html in pages
    }


async def measure(replies: dict[bytes, bytes], data: Path, *options: str) -> tuple[float, float]:
    """The seconds that the command took, and those that it spent fetching."""
    times = []

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError), closing(writer):
            while request := await reader.readuntil(b"\r\n\r\n"):
                times.append(time.monotonic())
                writer.write(replies.get(request.split()[1], _NOT_FOUND))

    scope = ("--scope", "web", "--allow-private", "--include", r"^http://127\.0\.1\..*\.html$")
    argv = crawlers.tse([url_of("/index.html")], data, *scope, "--delay", "0", *options)
    async with await asyncio.start_server(talk, [f"127.0.1.{host + 1}" for host in range(HOSTS)], PORT):
        began = time.monotonic()
        process = await asyncio.create_subprocess_exec(*argv, stderr=subprocess.PIPE)
        said = (await process.communicate())[1]
        if process.returncode:
            raise SystemExit(said.decode())
        return time.monotonic() - began, times[-1] - times[0]


def cpu_seconds(data: Path) -> str:
    seconds = []
    for path in data.rglob(STORE_FILE):
        with Store(path.parent) as store:
            seconds.append(store.history.effort().cpu_seconds)
    return ", ".join(f"{each:.1f}" for each in sorted(seconds, reverse=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", nargs="?", default="linux")
    parser.add_argument("--shards", type=int, nargs="+", default=[0, 1, 2], help="0 is a plain crawl")
    arguments = parser.parse_args()
    pages = pages_of(arguments.site)  # fetches a real site while there is still a network
    if not os.environ.get("TSE_TEST_ISOLATED"):
        os.execvp(ISOLATED[0], [*ISOLATED, sys.executable, "-m", "bench", "cluster", *sys.argv[1:]])
    replies = replies_of(pages)
    print_head("Shards", "Pages", "Seconds in all", "Seconds fetching", "CPU seconds of each shard")
    with tempfile.TemporaryDirectory() as scratch:
        uvloop.run(measure(replies, Path(scratch, "warm"), "--max-pages", "20"))
        for number, shards in enumerate(arguments.shards):
            data, options = Path(scratch, str(number)), ("--shards", str(shards)) if shards else ()
            whole, fetching = uvloop.run(measure(replies, data, *options))
            with Searcher(data) as searcher:
                stored = searcher.overview().pages
            print_row(shards or "none", f"{stored:,}", f"{whole:.1f}", f"{fetching:.1f}", cpu_seconds(data))
