"""A docsify site, beside Scrapy with scrapy-playwright: `python -m bench rendering [--pages N]`.

The pages hold the text of PostgreSQL's manual, and every page has a sidebar that links to all the others.
docsify comes from `npm pack`. Each crawl is a whole process on two cores, with the same Chromium. CPU time
and memory (the peak of the proportional set sizes) are those of the process and all that it starts. The peer
runs with several numbers of tabs, new and reused.
"""

import argparse
import re
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path

from bench.kernels import compile_kernels
from bench.processes import CORES, MB_PER_KIB, TSE, start
from bench.sites import CACHE, site_folder
from bench.tables import print_head, print_row
from search import Searcher
from tse_spider.extract import extract

DOCSIFY = "4.13.1"
SHELL = """<!doctype html><html lang=en><meta charset=utf-8><title>Manual</title>
<link rel=stylesheet href=vue.css><div id=app></div>
<script>window.$docsify = {name: "Manual", loadSidebar: true}</script><script src=docsify.min.js></script>"""
SAMPLE_SECONDS = 0.5
TICKS_PER_SECOND = 100


class Server(ThreadingHTTPServer):
    def handle_error(self, *_: object) -> None:
        """Crawlers hang up on bodies that they do not want."""


class Quiet(SimpleHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, *_: object) -> None:
        pass


def write_site(folder: Path, count: int) -> None:
    if not (package := CACHE / f"docsify-{DOCSIFY}.tgz").exists():
        subprocess.run(["npm", "pack", "--silent", f"docsify@{DOCSIFY}"], cwd=CACHE, check=True)
    with tarfile.open(package) as archive:
        for name in ("docsify.min.js", "themes/vue.css"):
            (folder / Path(name).name).write_bytes(archive.extractfile(f"package/lib/{name}").read())
    sidebar = []
    for number, file in enumerate(sorted(site_folder("postgres").glob("*.html"))[: count - 1]):
        page = extract(f"http://localhost/{file.name}", file.read_bytes(), "text/html")
        text = "\n\n".join(f"## {each.heading}\n{each.text}" for each in page.sections)
        (folder / f"p{number}.md").write_text(f"# {page.title}\n{re.sub(r'[<>]', ' ', text)}")
        sidebar.append(f"- [{page.title}](p{number}.md)\n")
    (folder / "_sidebar.md").write_text("".join(sidebar))
    (folder / "README.md").write_text("# Manual\nPick a page on the left.")
    (folder / "index.html").write_text(SHELL)


def usage_of_tree(root: int) -> tuple[float, float]:
    """CPU seconds so far, with those of ended processes, and memory now in MB."""
    pids, ticks, memory = [root], 0, 0
    for pid in pids:
        with suppress(OSError, TypeError):
            process = Path(f"/proc/{pid}")
            pids += (
                int(child) for each in process.glob("task/*/children") for child in each.read_text().split()
            )
            ticks += sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:15]))
            memory += int(re.search(r"Pss:\s*(\d+)", (process / "smaps_rollup").read_text())[1])
    return ticks / TICKS_PER_SECOND, memory * MB_PER_KIB


def measure(argv: list[object]) -> tuple[float, float, float]:
    began, cpu, memory = time.perf_counter(), 0.0, 0.0
    with start(argv, set(sorted(CORES)[-2:]), stdout=sys.stderr) as child:
        while child.returncode is None:
            cpu, memory = map(max, (cpu, memory), usage_of_tree(child.pid))
            with suppress(subprocess.TimeoutExpired):
                child.wait(SAMPLE_SECONDS)
    return time.perf_counter() - began, cpu, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=300)
    parser.add_argument("--open", type=int, nargs="*", default=[2, 4], help="the peer's pages at once")
    parser.add_argument("--ways", nargs="*", default=["new", "reused"], help="the peer's use of tabs")
    arguments = parser.parse_args()
    compile_kernels()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "site")).mkdir()
        write_site(folder, arguments.pages)
        server = Server(("127.0.0.1", 0), partial(Quiet, directory=folder))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, data, feed = (
            f"http://127.0.0.1:{server.server_port}/",
            Path(scratch, "data"),
            Path(scratch, "feed"),
        )
        print_head("Crawler", "Pages", "Seconds", "CPU seconds", "MB", "TSE's speed (CPU)")
        ours = measure([TSE, "crawl", url, "--delay", 0, "--data", data])
        with Searcher(data) as searcher:
            print_row("TSE", searcher.overview(safe=False).pages, *(f"{each:.1f}" for each in ours), "")
        for way, count in product(arguments.ways, arguments.open):
            peer = measure(
                [sys.executable, "-m", "bench.peers.scrapy_playwright_crawl", url, feed, count, way]
            )
            print_row(
                f"scrapy-playwright, {count} {way} tabs",
                len(feed.read_bytes().splitlines()),
                *(f"{each:.1f}" for each in peer),
                f"{peer[0] / ours[0]:.1f}x ({peer[1] / ours[1]:.1f}x)",
            )
