"""The HTTP API under load from wrk: `python -m bench serving [throughput] [endurance]`.

throughput: requests per second on 20k, beside tantivy-py behind the same server stack. Each server has one
core and wrk another. Both return ten hits with marked snippets and an exact count, and cache no result.
endurance: 64 connections for a minute, while a crawl commits to the index that is being searched.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from urllib.parse import urlencode
from urllib.request import urlopen

import orjson

from bench.corpus import tantivy_index, tse_data
from bench.processes import CORES, LAST_CORE, TSE, megabytes_of, run, serving, start
from bench.queries import word_pairs
from bench.sites import serve, site_folder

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
    pairs = word_pairs("20k")
    queries = (" ".join(pair[: 1 + number % 2]) for number, pair in enumerate(pairs))
    (scratch / "paths").write_text("".join(f"/api/search?{urlencode({'q': query})}\n" for query in queries))
    (scratch / "load.lua").write_text(SCRIPT)


def start_load(url: str, scratch: Path, seconds: int, cores: set[int]) -> subprocess.Popen:
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "10s", "-s", scratch / "load.lua"]
    return start(["wrk", *options, url, "--", scratch / "paths"], cores, stdout=subprocess.PIPE)


def figures_of(load: subprocess.Popen) -> dict[str, float]:
    figures = orjson.loads(load.communicate()[0].splitlines()[-1])
    return figures | {"rate": figures["requests"] / figures["seconds"]}


def pages_at(url: str) -> int:
    with urlopen(f"{url}healthz") as reply:
        return orjson.loads(reply.read())["pages"]


def throughput(scratch: Path) -> None:
    load_core = {min(CORES)}
    data = scratch / "20k"
    shutil.copytree(tse_data("20k") / "index", data / "index")
    commands = {
        "TSE": [TSE, "serve", "--data", data, "--port", "0"],
        "tantivy-py": [sys.executable, "-m", "bench.peers.tantivy_server", tantivy_index("20k")],
    }
    with ExitStack() as servers:
        urls = {
            name: servers.enter_context(serving(command, LAST_CORE))[0] for name, command in commands.items()
        }
        for url in urls.values():
            pages_at(url)  # waits until it is ready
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


def endurance(scratch: Path) -> None:
    data = scratch / "growing"
    crawl = [TSE, "crawl", "--delay", "0", "--data", data]
    with ExitStack() as stack:
        first, *others = (
            stack.enter_context(serve(site_folder(site))) for site in ("postgres", "linux", "cpp", "java")
        )
        run([*crawl, first])
        url, pid = stack.enter_context(serving([TSE, "serve", "--data", data, "--port", "0"]))
        pages_at(url)
        crawler = stack.enter_context(start([*crawl, *others], stderr=subprocess.DEVNULL))
        stack.callback(crawler.kill)
        load = start_load(url, scratch, ENDURANCE_SECONDS, CORES)
        for second in range(5, ENDURANCE_SECONDS + 1, 5):
            time.sleep(5)
            crawling = "crawling" if crawler.poll() is None else "the crawl has ended"
            private = megabytes_of(pid, "RssAnon")
            print(f"{second:3} s  {pages_at(url):6,} pages  {private:4.0f} MB  {crawling}")
        figures = figures_of(load)
    print("{requests:,} requests, {rate:,.0f} a second, p99 {p99:.0f} ms, {errors} errors".format(**figures))


def main() -> None:
    parts = {"throughput": throughput, "endurance": endurance}
    with tempfile.TemporaryDirectory() as scratch:
        write_load(Path(scratch))
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
