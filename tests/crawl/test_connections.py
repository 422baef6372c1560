"""How requests reach a server: odd responses, TLS roots, proxies and the address guard."""

import gzip
import select
import shutil
import socket
import ssl
import sys
import time
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler

import certifi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.crawl.faults import resolve_names, run_under_crawler_runner, set_clock_back
from tests.loopback import Raw, hub, page, redirect, self_signed
from tse_spider.fetcher.http_messages import ChunkedDecoder, MalformedResponseError, request_bytes, split_head
from tse_spider.fetcher.proxies import Proxies

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
# In each, BODY stands for ten bytes of HTML.
ODD_RESPONSES = [
    OK + b"X-Foo : bar\r\nContent-Length: 10\r\n\r\nBODY",
    OK + b"Cache Control: x\r\n: nameless\r\nno colon\r\n\r\nBODY",
    OK + "‘X-Frame-Options’: DENY\r\n\r\nBODY".encode(),
    OK + b"Transfer-Encoding: identity\r\nContent-Length: 10\r\n\r\nBODY",
    OK + b"Transfer-Encoding: \r\n\r\nBODY",
    OK + b"Transfer-Encoding: Chunked, chunked\r\n\r\na\r\nBODY\r\n0\r\n\r\n",
    OK + b"Content-Length: 4\r\nContent-Length: +10\r\n\r\nBODY",
    OK + b"Content-Length:\r\n\r\nBODY",
    OK + b"Content-Encoding: none\r\n\r\nBODY",
    CHUNKED + b"00a   \r\nBODY\r\n0 \r\n\r\n",
    CHUNKED + b"A;name=\\\nBODY\n0\nTrailer: x\n\n",
    CHUNKED + b"a\r\nBODY\r\n0\r\n",
    b"HTTP/1.1  200OK\r\n indented\r\nContent-Type: text/html\r\n\r\nBODY",
    b"HTTP/2 200\nContent-Type: text/html\n\nBODY",
    b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + OK + b"\r\nBODY",
]


def test_responses_that_curl_reads_are_stored_and_cut_ones_are_not(serve_site, crawl):
    routes = {
        f"/{number}": Raw(response.replace(b"BODY", b"<p>odd%04d" % number))
        for number, response in enumerate(ODD_RESPONSES)
    }
    routes["/zipped"] = Raw(OK + b"Transfer-Encoding: gzip\r\n\r\n" + gzip.compress(b"<p>zipped"))
    broken = {"/cut": Raw(CHUNKED + b"a\r\n<p>cut"), "/junk": Raw(CHUNKED + b"3\r\n<p>about\r\n0\r\n\r\n")}
    robots = Raw(b"HTTP/1.1 200 OK\r\nCache Control: x\r\n\r\nUser-agent: *\nDisallow: /private")
    front = page("front", *routes, *broken, "/private")
    site = serve_site(routes | broken | {"/": front, "/robots.txt": robots})
    crawl(site.url, "-s", "RETRY_TIMES=0")
    assert crawl.paths() == {"/", *routes}
    assert all(crawl.search(f"odd{n:04d}") == [site / str(n)] for n in range(len(ODD_RESPONSES)))
    assert crawl.skipped() == {"unreachable": 2, "robots": 1}


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.binary(min_size=1)), st.sampled_from([b"\r\n", b"\n", b" \r\n"]), st.integers(1, 9))
def test_chunks_are_decoded_however_the_bytes_arrive(chunks, line_end, step):
    wire = b"".join(b"%x%b%b\r\n" % (len(chunk), line_end, chunk) for chunk in [*chunks, b""])
    pieces = []
    decoder = ChunkedDecoder(pieces.append)
    ends = [decoder.feed(wire[start : start + step]) for start in range(0, len(wire), step)]
    assert (b"".join(pieces), ends) == (b"".join(chunks), [None] * (len(ends) - 1) + [b""])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from(ODD_RESPONSES), st.integers(1, 9), st.integers(0, 60), st.binary(max_size=3))
def test_a_head_is_the_same_however_the_bytes_arrive_and_noise_is_at_worst_refused(wire, step, at, noise):
    whole, head, data = split_head(wire, "GET")[0], None, b""
    for start in range(0, len(wire), step):
        head, data = (head, data) if head else split_head(data + wire[start : start + step], "GET")
    assert head == whole and head.status == 200
    with suppress(MalformedResponseError):
        split_head(wire[:at] + noise + wire[at:], "GET")


def test_a_header_or_a_target_cannot_add_a_line_to_a_request():
    assert (
        request_bytes("GET", "/", {b"x-a": [b"1\r\nX-B: 2"]}, b"")
        == b"GET / HTTP/1.1\r\nX-A: 1 X-B: 2\r\n\r\n"
    )
    with pytest.raises(ValueError, match="not a valid request"):
        request_bytes("GET", "/\r\nX-B: 2", {}, b"")


def replace_public_roots(path):
    certifi.where = lambda: str(path)


def test_the_public_roots_stay_beside_those_of_the_environment(serve_site, crawl, tmp_path):
    sites = {}
    for name in ("public", "file", "folder", "unknown", "misnamed"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        address = "127.0.0.2" if name == "misnamed" else "127.0.0.1"
        context.load_cert_chain(self_signed(tmp_path / name, address))
        sites[name] = serve_site(hub(0), tls=context)
    (tmp_path / "roots").mkdir()
    for name in ("folder", "misnamed"):
        shutil.copy(tmp_path / name, tmp_path / "roots")
    command = crawl.start(
        *("tse", "crawl", "--delay", 0, *(site.url for site in sites.values())),
        environment={"SSL_CERT_FILE": str(tmp_path / "file"), "SSL_CERT_DIR": str(tmp_path / "roots")},
        prepare=partial(replace_public_roots, tmp_path / "public"),
    )
    assert "certificate" in command.wait().err
    assert {name for name, site in sites.items() if site.hits} == {"public", "file", "folder"}


def test_a_proxy_is_used_but_not_for_loopback_exceptions_or_private_addresses(serve_site, crawl):
    local, excepted = serve_site(hub(0)), serve_site(hub(0))
    front = page("front", local.url, "http://inside.test/")
    proxy = serve_site({"http://docs.test/": front}, "127.0.0.2")
    environment = {"http_proxy": f"me:pw@127.0.0.2:{proxy.server_port}", "no_proxy": "direct.test"}
    seeds = ("http://docs.test/", local.url, f"http://direct.test:{excepted.server_port}/")
    names = partial(resolve_names, {"direct.test": ["127.0.0.1"], "inside.test": ["127.0.0.9"]})
    crawl(*seeds, "--scope", "web", "--contact", "me@example.com", environment=environment, prepare=names)
    assert crawl.urls() == set(seeds)
    assert proxy.paths == ["http://docs.test/robots.txt", "http://docs.test/"]
    assert {hit.headers["Proxy-Authorization"] for hit in proxy.hits} == {"Basic bWU6cHc="}
    assert crawl.why("http://inside.test/").status == "private-address"


class TunnelHandler(BaseHTTPRequestHandler):
    """A proxy that opens every tunnel to its server's `site`, given the password."""

    def do_CONNECT(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        is_allowed = self.headers["Proxy-Authorization"] == "Basic bWU6cEAv"
        self.wfile.write(b"HTTP/1.0 %d Reply\r\n\r\n" % (200 if is_allowed else 407))
        with socket.create_connection(self.server.site.server_address) as site, suppress(OSError):
            other_end = {site: self.connection, self.connection: site}
            while is_allowed and (ready := select.select(list(other_end), [], [], 30)[0]):
                if not (data := ready[0].recv(65536)):
                    break
                other_end[ready[0]].sendall(data)


def test_https_goes_through_a_tunnel_and_each_side_sees_only_its_own_password(serve_site, crawl, tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(self_signed(tmp_path / "root", "docs.test"))
    site, proxy = serve_site(hub(1), tls=context), serve_site({})
    proxy.RequestHandlerClass, proxy.site, proxy.asked = TunnelHandler, site, []

    def through(user, **expected):
        return crawl(
            *(
                "https://docs.test/",
                "--contact",
                "me@example.com",
                "--header",
                "Authorization: Bearer a1b2c3",
            ),
            environment={
                "https_proxy": f"{user}@127.0.0.1:{proxy.server_port}",
                "no_proxy": "",
                "SSL_CERT_FILE": str(tmp_path / "root"),
            },
            prepare=partial(resolve_names, {"docs.test": ["127.0.0.1"]}),
            **expected,
        )

    through("me:p%40%2F")
    assert set(proxy.asked) == {("docs.test:443", None)}
    assert {(hit.headers["Authorization"], hit.headers["Proxy-Authorization"]) for hit in site.hits} == {
        ("Bearer a1b2c3", None)
    }
    assert "the proxy wants a valid user and password" in through("me:wrong", status=1)
    assert crawl.urls() == {"https://docs.test/", "https://docs.test/p0"}


def test_a_proxy_without_a_scheme_speaks_http_and_no_proxy_may_name_networks(monkeypatch):
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.setenv("no_proxy", ".corp.test, 192.0.2.0/24")
    hosts = ("docs.test", "wiki.corp.test:8443", "192.0.2.7", "app.localhost", "[::1]")
    chosen = [Proxies().proxy_for(f"https://{host}/") for host in hosts]
    assert chosen == ["http://proxy.test:3128", None, None, None, None]


@pytest.mark.parametrize("way", ["aiohttp", "CrawlerRunner"])
def test_the_guard_holds_however_the_spider_is_run(serve_site, crawl, way):
    inside = serve_site(hub(0))
    by_name = inside.url.replace("127.0.0.1", "localhost")
    outside = serve_site({"/": page("front", by_name)}, "127.0.0.2")
    if way == "aiohttp":
        handler = (
            'DOWNLOAD_HANDLERS={"http": "scrapy.core.downloader.handlers._aiohttp.AiohttpDownloadHandler"}'
        )
        crawl(outside.url, "--scope", "web", "-s", handler)
    else:
        crawl.run("python", prepare=partial(run_under_crawler_runner, outside.url))
    assert crawl.urls() == {outside.url}
    assert crawl.why(by_name).status == "private-address"
    assert not inside.hits


def rebind_names():
    """Each name leads to the seed's address once, and to a forbidden one ever after."""
    real, seen = socket.getaddrinfo, set()

    def look_up(name, *arguments):
        address = "127.0.0.1" if name in seen else "127.0.0.2"
        seen.add(name)
        return real(address, *arguments)

    sys.modules["twisted.internet._resolver"].GAIResolver.__init__.__defaults__ = (None, look_up)
    socket.getaddrinfo = look_up


def test_a_connection_goes_to_the_address_that_was_checked(serve_site, crawl):
    site = serve_site({}, "127.0.0.2", version="HTTP/1.0")
    others = [f"http://{name}.test:{site.server_port}/{name}" for name in ("plain", "xn--bcher-kva")]
    site.routes |= {"/": page("front", *others), "*": lambda hit: page(hit.path)}
    crawl(site.url, "--scope", "web", "--contact", "me@example.com", prepare=rebind_names)
    assert crawl.urls() == {site.url, *others}


def test_a_clock_that_is_set_back_does_not_stop_the_next_crawl(serve_site, crawl):
    site = serve_site(hub(0))
    crawl(site.url)
    crawl(site.url, prepare=partial(set_clock_back, 8 * 3600))
    assert site.paths == ["/", "/"]


def test_retry_after_on_a_redirect_delays_the_request_for_its_target(serve_site, crawl):
    site = serve_site({"/": redirect("/later", 302, Retry_After="0.4"), "/later": page("later")})
    crawl(site.url)
    assert site.paths == ["/", "/later"]
    assert site.gaps[-1] >= 0.4
    site.routes["/"] = redirect("/later", 302, Retry_After="3600")
    began = time.monotonic()
    assert "60 more minutes" in crawl.start("tse", "crawl", site.url, "--delay", 0).wait().err
    assert [hit.path for hit in site.hits if hit.time > began] == ["/robots.txt", "/"]
