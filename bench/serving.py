"""The HTTP API under load from wrk: `python -m bench serving [throughput] [endurance]`.

throughput: requests per second on 20k, beside tantivy-py behind the same server stack. Each server has one
core and wrk another. Both return ten hits with marked snippets and an exact count, and cache no result.
endurance: 64 connections for a minute, while a crawl commits to the index that is being searched.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from urllib.parse import urlencode
from urllib.request import urlopen

import orjson

from bench.corpus import tantivy_index, tse_data
from bench.queries import word_pairs
from bench.sites import serve, site_folder

TSE = str(Path(sys.executable).with_name("tse"))
QUERIES = 20_000
ROUNDS = 3
ROUND_SECONDS = 8
ENDURANCE_SECONDS = 60
CONNECTIONS = 64

SCRIPT = """
local paths, sent = {}, 0
function init(arguments)
  for path in io.lines(arguments[1]) do table.insert(paths, wrk.format("GET", path)) end
end
function request() sent = sent + 1; return paths[sent % #paths + 1] end
function done(summary, latency)
  local e = summary.errors
  local errors = e.connect + e.read + e.write + e.status + e.timeout
  print(string.format('{"requests": %d, "seconds": %f, "errors": %d, "p99": %f}', summary.requests,
    summary.duration / 1e6, errors, latency:percentile(99) / 1e3))
end
"""


def write_load(scratch: Path) -> None:
    """Half of the queries have one word and half have two, taken from random pages."""
    pairs = word_pairs("20k", QUERIES)
    queries = (" ".join(pair[: 1 + number % 2]) for number, pair in enumerate(pairs))
    (scratch / "paths").write_text("".join(f"/api/search?{urlencode({'q': query})}\n" for query in queries))
    (scratch / "load.lua").write_text(SCRIPT)


def start_load(url: str, scratch: Path, seconds: int, cores: set[int]) -> subprocess.Popen:
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "10s", "-s", scratch / "load.lua"]
    load = subprocess.Popen(["wrk", *options, url, "--", scratch / "paths"], stdout=subprocess.PIPE)
    os.sched_setaffinity(load.pid, cores)
    return load


def figures_of(load: subprocess.Popen) -> dict[str, float]:
    figures = orjson.loads(load.communicate()[0].splitlines()[-1])
    return figures | {"rate": figures["requests"] / figures["seconds"]}


def pages_at(url: str) -> int:
    with urlopen(f"{url}healthz") as reply:
        return orjson.loads(reply.read())["pages"]


@contextmanager
def running(command: list[str | Path], cores: set[int]) -> Iterator[tuple[str, int]]:
    """Start a server, and yield its URL and its process's id once it answers."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            os.sched_setaffinity(server.pid, cores)
            url = next(
                found[1] for line in server.stderr if (found := re.match(r"Serving .*(http\S+)", line))
            )
            pages_at(url)
            yield url, server.pid
        finally:
            server.terminate()


def throughput(scratch: Path) -> None:
    cores = os.sched_getaffinity(0)
    server_core, load_core = {max(cores)}, {min(cores)}
    data = scratch / "20k"
    shutil.copytree(tse_data("20k") / "index", data / "index")
    commands = {
        "TSE": [TSE, "serve", "--data", data, "--port", "0"],
        "tantivy-py": [sys.executable, "-m", "bench.tantivy_server", tantivy_index("20k")],
    }
    with ExitStack() as servers:
        urls = {
            name: servers.enter_context(running(command, server_core))[0]
            for name, command in commands.items()
        }
        for url in urls.values():
            figures_of(start_load(url, scratch, 2, load_core))  # warms the page cache
        rounds = [
            {
                name: figures_of(start_load(url, scratch, ROUND_SECONDS, load_core))
                for name, url in urls.items()
            }
            for _ in range(ROUNDS)
        ]
    rates = {name: median(each[name]["rate"] for each in rounds) for name in urls}
    for name, rate in rates.items():
        p99, errors = (
            median(each[name]["p99"] for each in rounds),
            sum(each[name]["errors"] for each in rounds),
        )
        print(f"{name:11} {rate:6,.0f} requests/s   p99 {p99:4.0f} ms   {errors} errors")
    print(f"TSE answers {rates['TSE'] / rates['tantivy-py']:.1f}x as many")


def private_megabytes(pid: int) -> int:
    """Without the mapped index files, which belong to the page cache."""
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def endurance(scratch: Path) -> None:
    cores = os.sched_getaffinity(0)
    data = scratch / "growing"
    crawl = [TSE, "crawl", "--delay", "0", "--data", data]
    with ExitStack() as stack:
        first, *others = (
            stack.enter_context(serve(site_folder(site))) for site in ("postgres", "linux", "cpp", "java")
        )
        subprocess.run([*crawl, first], check=True, capture_output=True)
        url, pid = stack.enter_context(running([TSE, "serve", "--data", data, "--port", "0"], cores))
        crawler = stack.enter_context(subprocess.Popen([*crawl, *others], stderr=subprocess.DEVNULL))
        stack.callback(crawler.kill)
        load = start_load(url, scratch, ENDURANCE_SECONDS, cores)
        for second in range(5, ENDURANCE_SECONDS + 1, 5):
            time.sleep(5)
            crawling = "crawling" if crawler.poll() is None else "the crawl has ended"
            print(f"{second:3} s  {pages_at(url):6,} pages  {private_megabytes(pid):4} MB  {crawling}")
        figures = figures_of(load)
    print("{requests:,} requests, {rate:,.0f} a second, p99 {p99:.0f} ms, {errors} errors".format(**figures))


def main() -> None:
    parts = {"throughput": throughput, "endurance": endurance}
    with tempfile.TemporaryDirectory() as scratch:
        write_load(Path(scratch))
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
