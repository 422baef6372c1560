import gzip
import os
import ssl
import time
from pathlib import Path

import pytest

from tests.loopback import Response, hub, page, redirect, self_signed, text
from tse_spider.fetcher.address_guard import AddressGuard
from tse_spider.store import Store


def test_nothing_leads_to_a_private_address_that_no_seed_names(serve_site, crawl):
    inside = serve_site({"*": lambda hit: page(hit.path)})
    by_name = inside.url.replace("127.0.0.1", "localhost")
    outside = serve_site({}, "127.0.0.2")
    outside.routes |= {
        "/robots.txt": text(f"Sitemap: {outside / 'map.txt'}\nSitemap: {inside / 'map.xml'}"),
        "/map.txt": text(inside / "listed"),
        "/": page("front", inside / "linked", f"{by_name}named", "/away"),
        "/away": redirect(inside / "redirected"),
    }
    forwarding = serve_site(hub(0) | {"/robots.txt": redirect(f"{by_name}robots.txt")}, "127.0.0.2")
    said = crawl(outside.url, forwarding.url, "--scope", "web", status=1)
    assert not inside.hits
    assert crawl.skipped() == {"private-address": 5, "robots-unreachable": 1}
    assert "--allow-private" in said
    crawl(outside.url, "--scope", "web", "--allow-private")
    assert {"/linked", "/named", "/listed", "/redirected"} <= set(inside.paths)


def test_the_guard_judges_addresses_however_they_are_wrapped():
    guard = AddressGuard()
    private = [
        "10.1.2.3",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "fc00::1",
        "::ffff:10.1.2.3",
        "64:ff9b::a01:203",
    ]
    assert guard.allowed("mixed.test", [*private, "93.184.216.34"]) == ["93.184.216.34"]
    guard.add_seed_host("intranet.test")
    assert guard.allowed("intranet.test", ["10.1.2.3"]) == ["10.1.2.3"]
    assert guard.allowed("intranet.test", ["10.9.9.9"]) == []


def test_a_seed_on_another_machine_needs_a_contact_before_anything_starts(crawl):
    said = crawl.run("tse", "crawl", "https://docs.invalid/", status=2)
    assert "--contact" in said
    assert not crawl.data.exists()


def test_headers_reach_the_seeds_origin_alone_and_are_kept_nowhere(serve_site, crawl):
    other = serve_site(hub(1))
    site = serve_site({"/away": redirect(other.url, 302), "/near": redirect("/echo")})
    site.routes["/"] = page("front", "/away", "/near")
    site.routes["/echo"] = lambda hit: Response(page("echo"), headers={"X-Echo": hit.headers["X-Key"]})
    secrets = ("--header", "X-Key: hunter2", "--header", "Cookie: key=hunter3")
    said = crawl(site.url, "--scope", "web", *secrets, "-s", "LOG_LEVEL=DEBUG")
    assert all(
        (hit.headers["X-Key"], hit.headers["Cookie"]) == ("hunter2", "key=hunter3") for hit in site.hits
    )
    assert other.paths == ["/", "/p0"]
    assert not any("hunter" in str(hit.headers) for hit in other.hits)
    assert "Crawled (200)" in said
    assert "hunter" not in said
    assert not any(b"hunter" in file.read_bytes() for file in crawl.data.rglob("*") if file.is_file())

    public = serve_site(hub(0))
    crawl(public.url)
    site.hits.clear()
    assert "needs --header again" in crawl()
    assert not site.hits
    crawl.run("tse", "crawl", *secrets)
    assert site.hits
    assert not any("hunter" in str(hit.headers) for hit in public.hits)


def test_tls_is_verified_and_the_scope_follows_a_seed_to_https(serve_site, crawl, tmp_path):
    certificate = self_signed(tmp_path / "site.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    secure = serve_site(hub(1), tls=context)
    plain = serve_site({"/": redirect(secure.url)})
    assert "certificate" in crawl(plain.url, status=1)
    assert not secure.hits
    crawl(plain.url, environment={"SSL_CERT_FILE": str(certificate)})
    assert crawl.urls() == {secure.url, secure / "p0"}


def test_limits_on_a_response_are_enforced_and_named(serve_site, crawl):
    def stalling(_):
        time.sleep(10)
        return page("late")

    site = serve_site(
        {
            "/": page(
                "front", "/big", "/bomb", "/stall", "/movie", "/" + "x" * 3000, "ftp://127.0.0.1/", "/deep"
            ),
            "/big": page("big", text="word " * 300_000),
            "/bomb": Response(gzip.compress(b" " * 20_000_000), headers={"Content-Encoding": "gzip"}),
            "/stall": stalling,
            # It promises far more than it sends, so waiting for the body would time out.
            "/movie": Response(b"x", content_type="video/mp4", headers={"Content-Length": 900_000}),
            "/deep": "<div>" * 100_000 + "deep",
        }
    )
    limits = ("DOWNLOAD_MAXSIZE=1000000", "DOWNLOAD_TIMEOUT=0.7", "RETRY_TIMES=0")
    bombing = serve_site({"/robots.txt": site.routes["/bomb"], "/": page("never")})
    said = crawl(site.url, bombing.url, *(f"-s{limit}" for limit in limits), status=1)
    assert crawl.skipped() == {
        "too-large": 2,
        "robots-unreachable": 1,
        "timeout": 1,
        "content-type": 1,
        "long-url": 1,
        "markup-limit": 1,
    }
    assert "DOWNLOAD_MAXSIZE" in said
    assert "URLLENGTH_LIMIT" in said


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="needs /proc")
def test_a_crawl_listens_on_no_port_and_holds_its_directory(serve_site, crawl):
    site = serve_site(hub(100))
    running = crawl.start("tse", "crawl", site.url, "--delay", 0.2)
    while len(site.hits) < 2:
        time.sleep(0.01)
    sockets = {str(link.readlink()) for link in Path(f"/proc/{running.pid}/fd").iterdir()}
    table = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    listening = {f"socket:[{row[9]}]" for row in table if row[3] == "0A"}
    assert f"socket:[{os.fstat(site.fileno()).st_ino}]" in listening
    assert not sockets & listening
    assert f"in use by process {running.pid}" in crawl.run("tse", "crawl", site.url, status=1)
    with Store(crawl.data) as store:
        assert store.history.status() == "running"
