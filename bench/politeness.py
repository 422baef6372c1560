"""Crawl 200 loopback hosts at one request a second each: `python -m bench politeness [CRAWLER ...]`.

The first seed's host is far bigger than the others, and offers all its links at once. Gaps and rates come
from the server's own log. The ideal is one request a second for every host, over the time in which all of
them still have pages left.
"""

import asyncio
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from bench import crawlers
from bench.kernels import compile_kernels
from bench.tables import print_head, print_row

HOSTS = 200
DELAY = 1.0
SMALL_SITE, BIG_SITE = 60, 20_000  # pages
WARM_UP, SECONDS = 5, 25

Log = defaultdict[str, list[float]]  # when each host was asked


def answer(host: str, path: str, is_big: bool) -> bytes:
    if path == "/robots.txt":
        return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
    count = (BIG_SITE if is_big else SMALL_SITE) if path == "/" else 0
    links = "".join(f'<a href="/{number}">{number}</a> ' for number in range(count))
    body = f"<title>{path}</title><p>The page {path} of {host}. {links}".encode()
    return b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


async def observe(crawler: str, folder: Path) -> Log:
    log: Log = defaultdict(list)
    addresses = [f"127.0.1.{number + 1}" for number in range(HOSTS)]

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = writer.get_extra_info("sockname")[0]
        with suppress(asyncio.IncompleteReadError, ConnectionError), closing(writer):
            while request := await reader.readuntil(b"\r\n\r\n"):
                log[host].append(time.monotonic())
                writer.write(answer(host, request.split()[1].decode(), host == addresses[0]))

    servers = [await asyncio.start_server(talk, address, 0) for address in addresses]
    urls = ["http://{}:{}/".format(*server.sockets[0].getsockname()) for server in servers]
    if crawler == "tse":
        argv = crawlers.tse(urls, folder, "--delay", str(DELAY))
    else:
        polite = (f"DOWNLOAD_DELAY={DELAY}", "CONCURRENT_REQUESTS_PER_DOMAIN=1", "CONCURRENT_REQUESTS=256")
        argv = crawlers.textbook(urls, folder, *polite, "DOWNLOAD_DELAY_JITTER=0")
    process = await asyncio.create_subprocess_exec(*argv, stderr=asyncio.subprocess.DEVNULL)
    while not log and process.returncode is None:
        await asyncio.sleep(0.01)
    await asyncio.sleep(WARM_UP + SECONDS)
    process.kill()
    await process.wait()
    for server in servers:
        server.close()
    await asyncio.sleep(0.2)  # for the connections to end
    return log


def report(crawler: str, log: Log) -> None:
    gaps = [later - earlier for times in log.values() for earlier, later in pairwise(times)]
    begin = min(times[0] for times in log.values()) + WARM_UP
    windows = [[moment for moment in times if begin <= moment < begin + SECONDS] for times in log.values()]
    # By gaps, since a count flatters each host by up to one request; time left waiting counts against it.
    paces = [(len(hits) - 1) / max(hits[-1] - hits[0], SECONDS - 2 * DELAY) for hits in windows if hits]
    rate = sum(paces)
    short = sum(gap < DELAY for gap in gaps)
    share = rate / (HOSTS / DELAY)
    spread = f"{min(gaps):.3f} / {fmean(gaps):.3f} / {max(gaps):.3f}"
    print_row(crawler, len(log), f"{len(gaps):,}", f"{short:,}", spread, round(rate), f"{share:.0%}")


def main() -> None:
    compile_kernels()
    print_head(
        "Crawler", "Hosts", "Gaps", "Short gaps", "Least / mean / most, s", "Requests/s", "Of the ideal"
    )
    for crawler in sys.argv[1:] or ["tse", "textbook"]:
        with tempfile.TemporaryDirectory() as scratch:
            report(crawler, asyncio.run(observe(crawler, Path(scratch))))
