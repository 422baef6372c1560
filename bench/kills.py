"""Kill a crawl of postgres at random moments and run it again: `python -m bench kills [KILLS] [CRAWLER]`.

Each kill -9 comes a random number of requests into a run, so that all of them land while there is work to
do. The result is compared with an undisturbed crawl. Textbook Scrapy resumes from its JOBDIR.
"""

import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import fmean

from bench import crawlers
from bench.sites import site_folder
from bench.tables import print_head, print_row
from search import Searcher
from tse_spider.collection.check import check_directory
from tse_spider.store import Store

QUERIES = ("vacuum freeze", "index", "write ahead log", '"foreign key"')
REQUESTS: list[str] = []


class LoggingHandler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_request(self, *_: object) -> None:
        if self.path != "/robots.txt":
            REQUESTS.append(self.path)

    def log_message(self, *_: object) -> None:
        pass


def command(crawler: str, url: str, folder: Path) -> list[str]:
    if crawler == "tse":
        return crawlers.tse([url], folder, "--delay", "0")
    return crawlers.textbook([url], folder, f"JOBDIR={folder / 'job'}")


def run_and_kill(argv: list[str], requests: int) -> bool:
    """Returns False if the crawl ended by itself first."""
    goal = len(REQUESTS) + requests
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as process:
        while len(REQUESTS) < goal and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    return len(REQUESTS) >= goal


def depths_and_hits(folder: Path) -> object:
    check_directory(folder)
    with Store(folder) as store, Searcher(folder) as searcher:
        depths = {record.url: record.depth for record in store.urls.records("stored")}
        results = [searcher.search(query, limit=20) for query in QUERIES]
        return depths, [(each.total, [hit.url for hit in each.hits]) for each in results]


def compare(crawler: str, url: str, kills: int, scratch: Path) -> None:
    calm, rough = scratch / f"{crawler}-calm", scratch / f"{crawler}-rough"
    subprocess.run(command(crawler, url, calm), stderr=subprocess.DEVNULL, check=True)
    expected, chance = crawlers.saved_urls(calm), random.Random(1)
    REQUESTS.clear()
    stride = 2 * len(expected) // kills - 2
    landed = sum(run_and_kill(command(crawler, url, rough), chance.randint(1, stride)) for _ in range(kills))
    subprocess.run(command(crawler, url, rough), stderr=subprocess.DEVNULL, check=False)
    lost = len(expected) - len(crawlers.saved_urls(rough))
    repeats = sum(count - 1 for count in Counter(REQUESTS).values())
    same = crawler == "tse" and depths_and_hits(calm) == depths_and_hits(rough)
    verdict = ("yes" if same else "no") if crawler == "tse" else "not compared"
    links = crawlers.link_counts(calm)
    spread = f"{min(links)} / {fmean(links):.1f} / {max(links)}"
    print_row(crawler, landed, f"{len(expected):,}", spread, f"{lost:,}", f"{repeats:,}", verdict)


def main() -> None:
    kills = int(sys.argv[1]) if sys.argv[1:] else 50
    handler = partial(LoggingHandler, directory=str(site_folder("postgres")))
    ThreadingHTTPServer.request_queue_size = 128
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, tempfile.TemporaryDirectory() as scratch:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        outcomes = "Lost", "Repeated fetches", "Same depths and hits"
        print_head("Crawler", "Kills", "Pages", "Links per page", *outcomes)
        for crawler in sys.argv[2:] or ["tse", "textbook"]:
            compare(crawler, f"http://127.0.0.1:{server.server_port}/", kills, Path(scratch))
