import base64
import json
import re
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response as ScrapyResponse
from scrapy.statscollectors import MemoryStatsCollector

from tests.crawl.faults import expire_robots_soon, hurry
from tests.loopback import HANG_UP, Response, hub, page, redirect, text
from tests.processes import ROOT
from tse_spider.extensions import HostThrottle
from tse_spider.fetcher.headers import retry_after
from tse_spider.fetcher.host_queue import HostSlot
from tse_spider.store import Store

ROBOTS_CASES = ROOT.parent / "shared/data/robots/cases.json"


def in_turn(*responses):
    """Each response once, and the last from then on."""
    waiting = list(responses)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def test_robots_rules_apply_however_the_file_is_written(serve_site, crawl):
    files = [
        b"\xef\xbb\xbfUser-agent: *\nDisallow: /p0",
        b"# caf\xe9\nUser-agent: *\nDisallow: /p0",
        b"User-agent: *\nDisallow: /\n\nUser-agent: TSE\nDisallow: /p0",
        b"User-agent: *\n"
        + b"# padding\n" * 50_000
        + b"Disallow: /p0\n"
        + b"#\n" * 2_000_000
        + b"Disallow: /p1",
    ]
    sites = [serve_site(hub(2) | {"/robots.txt": text(file)}) for file in files]
    crawl(*(site.url for site in sites))
    assert [site.paths for site in sites] == [["/", "/p1"]] * len(sites)
    assert crawl.skipped() == {"robots": len(sites)}


@pytest.mark.skipif(not ROBOTS_CASES.exists(), reason="needs the public robots.txt cases")
def test_the_standard_robots_cases_hold_through_a_real_crawl(serve_site, crawl):
    cases = [
        case
        for case in json.loads(ROBOTS_CASES.read_text())
        if case["standard_or_google_specific"] == "standard"
        and case["agent"] == "FooBot"
        and case["url"].isascii()
    ]
    sites, expected = {}, {}
    for case in cases:
        body = base64.b64decode(case["robots"]).replace(b"FooBot", b"tse").replace(b"foobot", b"tse")
        path = "/".join(case["url"].split("/")[3:])
        differs_from_the_rfc = b"%62%61%7A" in body  # the cases predate it, and do not decode these escapes
        if (
            not re.search(b"(?i)foobot|crawl-delay", body)
            and path != "robots.txt"
            and not differs_from_the_rfc
        ):
            if body not in sites:
                sites[body] = serve_site({"/robots.txt": text(body), "*": page("any")})
            expected[sites[body] / path] = case["allowed"]
    crawl(*expected, "--depth", 0, status=1)
    assert len(expected) > 50
    assert {url: crawl.why(url.partition("#")[0]).outcome != "robots" for url in expected} == expected


def test_robots_redirects_are_followed_and_a_missing_file_allows_all(serve_site, crawl):
    keeper = serve_site({"/rules": text("User-agent: *\nDisallow: /p0")})
    hops = {f"/r{hop}": redirect(f"/r{hop + 1}") for hop in range(3)} | {"/r3": redirect(keeper / "rules")}
    far = serve_site(hub(1) | hops | {"/robots.txt": redirect("/r0")})
    circular = serve_site(hub(1) | {"/robots.txt": redirect("/robots.txt")})
    forbidden = serve_site(hub(1) | {"/robots.txt": Response(status=403)})
    crawl(far.url, circular.url, forbidden.url)
    assert crawl.urls() == {far.url, circular.url, circular / "p0", forbidden.url, forbidden / "p0"}


def test_nothing_is_fetched_until_robots_txt_responds(serve_site, crawl):
    broken = [serve_site(hub(1) | {"/robots.txt": reply}) for reply in (Response(status=500), HANG_UP)]
    mending = serve_site(
        hub(2) | {"/robots.txt": in_turn(Response(status=500), text("User-agent: *\nDisallow: /p0"))}
    )
    said = crawl(*(site.url for site in broken), mending.url, "-s", "TSE_PATIENCE=0.4", status=1)
    assert [site.paths for site in broken] == [[], []]
    assert all(len(site.hits) > 1 for site in broken)
    assert mending.paths == ["/", "/p1"]
    assert crawl.why(broken[0].url).outcome == "robots-unreachable"
    assert "Not complete" in said
    for site in broken:
        del site.routes["/robots.txt"]
    crawl()
    assert len(crawl.urls()) == 6


def test_robots_rules_expire(serve_site, crawl):
    rules = in_turn(text(""), text("User-agent: *\nDisallow: /p5"))
    site = serve_site(hub(6) | {"/robots.txt": rules})
    crawl(site.url, "--delay", 0.05, prepare=expire_robots_soon)
    assert crawl.why(site / "p5").outcome == "robots"


def test_every_request_waits_its_turn(serve_site, crawl):
    site = serve_site(
        {
            "/robots.txt": redirect("/rules"),
            "/rules": text(""),
            "/": page("front", "/moved", "/flaky", "/dropped", "/image"),
            "/moved": redirect("/there"),
            "/there": page("there"),
            "/flaky": in_turn(Response(status=500), page("flaky")),
            "/dropped": in_turn(HANG_UP, page("dropped")),
            "/image": Response(b"png", content_type="image/png"),
        }
    )
    asking = serve_site(hub(3) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.3")})
    crawl(site.url, asking.url, "--delay", 0.1)
    assert len(site.hits) == 10
    assert min(site.gaps) >= 0.1
    assert min(asking.gaps) >= 0.3
    with Store(crawl.data) as store:
        server = store.history.servers()[0]
    assert (server.requests, server.software.strip()) == (10, "Loopback/1")
    assert 0.1 <= server.least_gap <= server.mean_gap <= server.most_gap


def test_the_gap_holds_from_one_run_to_the_next(serve_site, crawl):
    site = serve_site({"/": page("front"), "/robots.txt": text("User-agent: *\nDisallow: /")})
    for _ in range(2):
        crawl(site.url, "--delay", 1.2, status=1)
    assert site.gaps[0] >= 1.2


def test_an_overloaded_server_is_given_the_time_that_it_asks_for(serve_site, crawl):
    def by_date(_):
        dated.routes["/"] = page("dated")
        return Response(status=503, headers={"Retry-After": formatdate(time.time() + 2, usegmt=True)})

    dated = serve_site({"/": by_date})
    counted = serve_site({"/": in_turn(Response(status=429, headers={"Retry-After": "1"}), page("counted"))})
    silent = serve_site({"/": in_turn(Response(status=503), Response(status=429), page("silent"))})
    crawl(dated.url, counted.url, silent.url)
    assert len(crawl.urls()) == 3
    assert dated.gaps[1] >= 1
    assert counted.gaps[1] >= 1
    assert silent.gaps[1] >= 0.5
    assert silent.gaps[2] >= 1


def test_absurd_waits_end_a_sites_part_of_the_crawl_and_are_remembered(serve_site, crawl):
    away = serve_site({"/": Response(status=503, headers={"Retry-After": "86400"})})
    slow = serve_site(hub(1) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 86400")})
    well = serve_site(hub(1))
    for _ in range(2):
        crawl(away.url, slow.url, well.url, status=1)
    assert (away.paths, slow.paths) == (["/"], [])
    assert "Retry-After" in crawl.why(away.url).detail
    assert crawl.why(slow.url).outcome == "crawl-delay"


def test_autothrottle_slows_down_for_a_slow_server(serve_site, crawl):
    def slowly(hit):
        time.sleep(0.2)
        return page(hit.path, "/a", "/b")

    site = serve_site({"*": slowly})
    said = crawl(site.url, "--delay", 0.01, "-s", "AUTOTHROTTLE_DEBUG=1", "-s", "LOG_LEVEL=INFO")
    assert min(site.gaps[1:]) >= 0.4  # the response's time, and as long again
    assert " | delay: 0.2" in said


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("Sun, 06 Nov 1994 08:50:07 GMT", 30),
        ("Sunday, 06-Nov-94 08:50:07 GMT", 30),
        ("Sun Nov  6 08:50:07 1994", 30),
        ("Sun, 06 Nov 1994 08:00:00 GMT", 0),
        ("120", 120),
        ("soon", 0),
    ],
)
def test_retry_after_goes_by_the_servers_clock(value, seconds):
    headers = {"Date": "Sun, 06 Nov 1994 08:49:37 GMT", "Retry-After": value}
    assert retry_after(ScrapyResponse("http://localhost/", headers=headers)) == seconds


def test_one_slow_response_does_not_slow_a_whole_refresh():
    host = HostSlot("localhost", 1, throttle_delay=8)
    crawler = Crawler(Spider, {"AUTOTHROTTLE_ENABLED": True})
    crawler.stats = MemoryStatsCollector(crawler)
    meta = {"fetch": SimpleNamespace(site=SimpleNamespace(host=host)), "download_latency": 0}
    for status in (304, 503):
        HostThrottle(crawler).adjust(
            ScrapyResponse("http://a/", status=status), Request("http://a/", meta=meta)
        )
    assert host.throttle_delay == 4


def test_a_server_that_hangs_up_after_each_response_loses_no_page(serve_site, crawl):
    site = serve_site(hub(40), version="HTTP/1.0")
    crawl(site.url, "-s", "RETRY_TIMES=0", "--delay", 0.0001)
    assert len(crawl.urls()) == 41


def test_a_host_that_hangs_holds_up_no_other(serve_site, crawl):
    def after_the_others(_):
        deadline = time.monotonic() + 20
        while len(quick.paths) < 31 and time.monotonic() < deadline:
            time.sleep(0.01)
        return page(f"saw{len(quick.paths)}")

    quick = serve_site(hub(30))
    slow = serve_site({"/": page("slow", *(f"/s{number}" for number in range(30))), "*": after_the_others})
    crawl(slow.url, quick.url)
    assert crawl.search("saw31") == [slow / "s0"]
    assert len(crawl.urls()) == 33


def test_a_run_of_bad_pages_does_not_end_a_living_site(serve_site, crawl):
    site = serve_site(hub(9) | {f"/p{number}": HANG_UP for number in range(6)})
    crawl(site.url, "--delay", 0.001, "-s", "TSE_PATIENCE=0", "-s", "RETRY_TIMES=0", prepare=hurry)
    assert crawl.paths() == {"/", "/p6", "/p7", "/p8"}
    assert crawl.last_pass().status == "partial"


def test_a_site_that_dies_is_given_up(serve_site, crawl):
    def last_words(_):
        site.routes = {"*": Response(status=503)}
        return hub(50)["/"]

    site = serve_site({"/": last_words})
    said = crawl(site.url, "-s", "TSE_PATIENCE=0.2", prepare=hurry)
    assert f"Gave up on {site.url[:-1]}" in said
    assert len(site.hits) < 30
    assert crawl.why(site / "p49").outcome == "site-down"


def test_a_crawl_whose_site_died_resumes_where_it_was(serve_site, crawl):
    routes = hub(40)
    site = serve_site({"*": lambda hit: routes[hit.path] if len(site.hits) < 20 else HANG_UP})
    give_up_after = ("--delay", 0.001, "-s", "TSE_PATIENCE=0.1")
    assert "Not complete" in crawl(site.url, *give_up_after, prepare=hurry)
    stored = crawl.paths()
    site.routes["/robots.txt"] = HANG_UP
    assert "could reach no seed" in crawl(site.url, *give_up_after, prepare=hurry, status=1)
    site.routes, site.hits = routes, []
    crawl(site.url)
    assert set(site.paths) == set(routes) - stored
    assert crawl.last_pass().status == "complete"


def test_pages_say_what_may_be_indexed_and_followed(serve_site, crawl):
    site = serve_site(
        {
            "/": page("front", "/meta", "/header", "/closed", "/sealed")
            + '<a rel="nofollow" href="/no">x</a>',
            "/meta": page("meta", "/found", head='<meta name="robots" content="noindex">'),
            "/header": Response(page("header"), headers={"X-Robots-Tag": "tse: noindex"}),
            "/closed": page("closed", "/no2", head='<meta name="robots" content="nofollow">'),
            "/sealed": Response(page("sealed", "/no3"), headers={"X-Robots-Tag": "nofollow"}),
            "/found": page("found"),
        }
    )
    crawl(site.url)
    assert crawl.paths() == {"/", "/found", "/closed", "/sealed"}
    assert crawl.skipped() == {"nofollow": 3, "noindex": 2}


def test_the_contact_is_sent_and_remembered(serve_site, crawl):
    first, second = serve_site(hub(1)), serve_site(hub(1))
    crawl(first.url, "--contact", "me@example.org")
    crawl(second.url)
    for hit in first.hits + second.hits:
        assert hit.headers["User-Agent"].startswith("tse/")
        assert "me@example.org" in hit.headers["User-Agent"]
        assert hit.headers["From"] == "me@example.org"
