"""How long `tse serve` and `tse mcp` take to give a first answer, and then to answer each kind of request."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from bench.processes import TSE, serving, start

ENDPOINTS = (
    "GET /",
    "GET /?q={query}",
    "GET /?q={unfinished}&typing=on",
    "GET /saved?url={url}&q={query}",
    "GET /api/search?q={query}",
    "GET /api/search.xml?q={query}",
    "GET /api/suggest?q={unfinished}",
    "POST /api/click?url={url}",
    "GET /healthz",
    "GET /opensearch.xml",
    "GET /openapi.json",
    "GET /robots.txt",
    "GET /widget.js",
    "GET /static/page.css",
)
MCP_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


class Visit(NamedTuple):
    query: str
    url: str  # of a stored page


class Latency(NamedTuple):
    """In seconds."""

    first_answer: float  # from the start of the process
    by_request: dict[str, tuple[float, float]]  # the median and the worst


def time_http(data: Path, visits: Iterator[Visit], repeats: int) -> Latency:
    def ask(endpoint: str, visit: Visit) -> None:
        fields = {"query": quote(visit.query), "unfinished": quote(visit.query[:-1]), "url": quote(visit.url)}
        connection.request(*endpoint.format_map(fields).split())
        reply = connection.getresponse()
        body = reply.read()
        if reply.status >= 300:
            raise SystemExit(f"{endpoint} failed for {visit}: {body[:200]!r}")

    began = time.perf_counter()
    with (
        serving([TSE, "serve", "--data", data, "--port", 0]) as (url, _),
        closing(HTTPConnection(urlsplit(url).netloc, timeout=120)) as connection,
    ):
        ask("GET /api/search?q={query}", next(visits))
        return _latency(began, {f"`{each}`": partial(ask, each) for each in ENDPOINTS}, visits, repeats)


def time_mcp(data: Path, visits: Iterator[Visit], repeats: int) -> Latency:
    """Speaks JSON-RPC itself, so that no client library's time is counted."""

    def send(method: str, **fields: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin, flush=True)

    def call(method: str, **params: Any) -> None:
        send(method, id=time.monotonic_ns(), params=params)
        reply = json.loads(server.stdout.readline())
        if "error" in reply or reply["result"].get("isError"):
            raise SystemExit(f"{params} failed: {reply}")

    def search(visit: Visit) -> None:
        call("tools/call", name="search", arguments={"query": visit.query})

    def read_page(visit: Visit) -> None:
        call("tools/call", name="read_page", arguments={"url": visit.url})

    began = time.perf_counter()
    with start(
        [TSE, "mcp", "--data", data], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        call("initialize", **MCP_GREETING)
        send("notifications/initialized")
        search(next(visits))
        return _latency(began, {"MCP `search`": search, "MCP `read_page`": read_page}, visits, repeats)


def _latency(
    began: float, requests: dict[str, Callable[[Visit], None]], visits: Iterator[Visit], repeats: int
) -> Latency:
    """Call it on the first answer."""
    latency = Latency(time.perf_counter() - began, {})
    for name, request in requests.items():
        times = []
        for _ in range(repeats):
            visit, before = next(visits), time.perf_counter()
            request(visit)
            times.append(time.perf_counter() - before)
        latency.by_request[name] = median(times), max(times)
    return latency
