"""No client can stall the server, or use up its connections or its memory."""

import resource
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest

from search import Searcher
from search.web import connections, threads
from tests.web.sites import add_pages, eventually, numbered_pages, page, serving_command

HEALTH = b"GET /healthz HTTP/1.1\r\n\r\n"
LARGE_PAGE = page("large", "Large", "<&>" * 700_000)  # 9 MB when escaped: more than the kernel buffers
READ_LARGE_PAGE = b"GET /saved?url=https://example.com/large HTTP/1.1\r\n\r\n"


@pytest.fixture
def connect():
    """Open a connection that sends these bytes, and reads nothing until the test does."""
    with ExitStack() as stack:

        def open_connection(port, sent=b""):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=20))
            with suppress(ConnectionError):
                connection.sendall(sent)
            return connection

        yield open_connection


@pytest.fixture
def slow_searches(monkeypatch):
    """Searches for "slow" wait until `release` is set. `running` has an entry for each."""
    search = Searcher.search

    def held_search(searcher, query, *arguments, **options):
        if query == "slow":
            held_search.running.append(query)
            assert held_search.release.wait(60)
        return search(searcher, query, *arguments, **options)

    held_search.running, held_search.release = [], threading.Event()
    monkeypatch.setattr(Searcher, "search", held_search)
    yield held_search
    held_search.release.set()


def read_until_closed(connection):
    received = bytearray()
    with suppress(ConnectionError):
        while chunk := connection.recv(1 << 20):
            received += chunk
    return received


@pytest.mark.parametrize("path", ["/", "/api/search", "/api/search.xml"])
def test_other_visitors_are_answered_while_slow_searches_run(serve, slow_searches, monkeypatch, path):
    monkeypatch.setattr(threads, "MAX_THREADS", 3)
    client = serve(numbered_pages(2))
    with ThreadPoolExecutor() as visitors:
        slow = [visitors.submit(client.get, f"{path}?q=slow") for _ in range(2)]
        eventually(lambda: len(slow_searches.running) == 2)
        assert client.get("/api/search?q=apple").json()["total"] == 2
        slow += [visitors.submit(client.get, f"{path}?q=slow") for _ in range(2)]
        eventually(lambda: len(slow_searches.running) == 3)
        assert client.get("/healthz").json()["status"] == "ok"  # although every search thread is busy
        slow_searches.release.set()
        assert [request.result().status_code for request in slow] == [200] * 4


def test_idle_and_half_sent_connections_time_out_but_a_slow_search_does_not(
    serve, connect, slow_searches, monkeypatch, capfd
):
    monkeypatch.setattr(connections, "TIMEOUT_SECONDS", 0.5)
    port = serve(numbered_pages(1)).base_url.port
    searching = connect(port, b"GET /api/search?q=slow HTTP/1.1\r\n\r\n")
    unfinished_body = b"POST /api/click HTTP/1.1\r\nContent-Length: 9\r\n\r\na"
    awaited_body = unfinished_body.replace(b"/api/click", b"/customsearch/v1")
    beginnings = (b"", HEALTH[:-2], HEALTH + b"GET", unfinished_body, awaited_body)
    stalled = [connect(port, sent) for sent in beginnings]
    dripping = connect(port, b"GET /")
    with pytest.raises(ConnectionError):
        for _ in range(400):
            dripping.sendall(b"a")
            time.sleep(0.05)
    assert [read_until_closed(each).count(b"HTTP/1.1 ") for each in stalled] == [0, 0, 1, 1, 0]
    slow_searches.release.set()
    assert searching.recv(12) == b"HTTP/1.1 200"
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.parametrize(
    "limits",
    [{"TIMEOUT_SECONDS": 0.3, "MIN_READ_RATE": 1e12}, {"MAX_UNSENT_BYTES": 1}],
    ids=["time", "memory"],
)
def test_a_client_that_does_not_read_is_disconnected(serve, connect, monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(connections, name, value)
    port = serve([LARGE_PAGE]).base_url.port
    first = connect(port, READ_LARGE_PAGE)
    assert first.recv(12) == b"HTTP/1.1 200"
    assert connect(port, READ_LARGE_PAGE).recv(12) == b"HTTP/1.1 200"
    time.sleep(0.6)
    assert b"</html>" not in read_until_closed(first)


def test_a_large_response_gets_more_time_to_be_read(serve, connect, monkeypatch):
    monkeypatch.setattr(connections, "TIMEOUT_SECONDS", 0.3)
    reader = connect(serve([LARGE_PAGE]).base_url.port, READ_LARGE_PAGE[:-2] + b"Connection: close\r\n\r\n")
    assert reader.recv(12) == b"HTTP/1.1 200"
    time.sleep(0.6)
    assert read_until_closed(reader).endswith(b"</html>")


def test_an_endless_request_or_pipeline_is_cut_off(serve, connect, monkeypatch):
    monkeypatch.setattr(connections, "TIMEOUT_SECONDS", 60)
    port = serve(numbered_pages(1)).base_url.port
    last = HEALTH[:-2] + b"Connection: close\r\n\r\n"
    for sent, responses in {
        HEALTH * (connections.MAX_PIPELINED - 1) + last: connections.MAX_PIPELINED,
        HEALTH * 1000: 0,
        HEALTH[:-2] + b"Filler: a\r\n" * 20_000: 0,
    }.items():
        assert read_until_closed(connect(port, sent)).count(b"200 OK") == responses


def test_more_idle_connections_than_open_files_keep_nobody_out(data, connect):
    add_pages(data, numbered_pages(1))
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))

    def allow_few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    with serving_command("serve", "--data", data, "--port", 0, preexec_fn=allow_few_files) as (server, url):
        with httpx.Client(base_url=url, timeout=90, trust_env=False, verify=False) as client:
            idle = []
            for _ in range(30):
                assert client.get("/api/search?q=apple", headers={"Connection": "close"}).json()["total"] == 1
                idle += [connect(client.base_url.port, sent) for sent in (b"", HEALTH[:-2]) * 25]
        assert read_until_closed(idle[0]) == b""
        server.terminate()
        assert server.stderr.read() == ""
